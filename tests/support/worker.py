"""Handing a push to a page's service worker, as the browser's push service would."""

import json

from tests.support.waiting import until

SHOWN = "async () => (await registration.getNotifications()).map(each => [each.title, each.body])"
# Asked for its notifications while one is on its way to the screen, Chromium may lose that one.
_NOTE_SHOWING = """() => {
    const show = registration.showNotification.bind(registration);
    self.hasShown = false;
    registration.showNotification = (...args) => show(...args).then(() => self.hasShown = true);
}"""


async def deliver(page, push):
    """Gives the worker, once it has shown a notification."""
    scope = await page.evaluate("navigator.serviceWorker.ready.then(worker => worker.scope)")
    tools, known = await page.context.new_cdp_session(page), []
    tools.on("ServiceWorker.workerRegistrationUpdated", lambda e: known.extend(e["registrations"]))
    await tools.send("ServiceWorker.enable")
    found = await until(lambda: next((each for each in known if each["scopeURL"] == scope), None))
    [worker] = await until(lambda: page.context.service_workers)
    await worker.evaluate(_NOTE_SHOWING)
    message = {"origin": scope, "registrationId": found["registrationId"], "data": json.dumps(push)}
    await tools.send("ServiceWorker.deliverPushMessage", message)
    await until(lambda: worker.evaluate("self.hasShown"))
    return worker
