"""Handing a push to a page's service worker, as the browser's push service would."""

import json

from tests.support.waiting import until

_NOTE_SHOWING = """() => {
    const show = ServiceWorkerRegistration.prototype.showNotification.bind(registration);
    self.shown = [];
    registration.showNotification = (title, options) =>
        show(title, options).then(() => self.shown.push(title));
}"""


async def deliver(page, push):
    """Gives the titles of the notifications that the browser has taken for it."""
    scope = await page.evaluate("navigator.serviceWorker.ready.then(worker => worker.scope)")
    tools, known = await page.context.new_cdp_session(page), []
    tools.on("ServiceWorker.workerRegistrationUpdated", lambda e: known.extend(e["registrations"]))
    await tools.send("ServiceWorker.enable")
    found = await until(lambda: next((each for each in known if each["scopeURL"] == scope), None))
    [worker] = await until(lambda: page.context.service_workers)
    await worker.evaluate(_NOTE_SHOWING)
    message = {"origin": scope, "registrationId": found["registrationId"], "data": json.dumps(push)}
    await tools.send("ServiceWorker.deliverPushMessage", message)
    return await until(lambda: worker.evaluate("self.shown"))
