"""From the page's button, through the server and the service worker, to the session."""

import json

from playwright.async_api import expect

from tests.support.waiting import until
from tests.support.worker import deliver

# Chromium's own push service is on the internet. This gives the page a subscription at ours.
PUSH_SERVICE = """
PushManager.prototype.getSubscription = async () => localStorage.pushKey ? {
    ...SUBSCRIPTION,
    options: {applicationServerKey: Uint8Array.from(JSON.parse(localStorage.pushKey)).buffer},
    toJSON: () => (SUBSCRIPTION),
    unsubscribe: async () => delete localStorage.pushKey
} : null;
PushManager.prototype.subscribe = function ({applicationServerKey}) {
    localStorage.pushKey = JSON.stringify([...applicationServerKey]);
    return this.getSubscription();
};
"""
SAFARI_TAB = "delete window.PushManager; delete window.Notification; navigator.standalone = false;"
SHOWN = "async () => (await registration.getNotifications()).map(each => [each.title, each.body])"
# Only the system can make a trusted tap, so the worker's wish for the focus is refused.
TAP = """async () => {
    const [notification] = await registration.getNotifications();
    const tap = new NotificationEvent('notificationclick', {notification});
    tap.waitUntil = work => work.catch(() => {});
    dispatchEvent(tap);
}"""


async def test_from_subscribing_to_approving(phone, receiver):
    page, context = phone.page, phone.page.context
    phone.server.sandbox.configure(notification_hosts=["127.0.0.1"])
    await context.grant_permissions(["notifications"])
    await page.add_init_script(
        PUSH_SERVICE.replace("SUBSCRIPTION", json.dumps(receiver.subscription()))
    )
    await phone.open()
    await phone.tap("Set up")
    await phone.tap("Turn on")
    await phone.shows("Notifications are on for this device.")
    await phone.tap("Send a test")
    await phone.shows("Sent to 1 place.")
    await phone.review("notifications")
    await phone.tap("Back")

    session = await phone.start(title="Fit", mode="remote", prompt="run: touch pushed")
    _, push = await until(receiver.pushes, lambda pushes: len(pushes) == 2)

    async def shown():
        """Asked for its notifications just after it took one, Chromium may lose that one."""
        await deliver(page, push)
        return await context.service_workers[0].evaluate(SHOWN)

    [[title, body]] = await until(shown)
    worker = context.service_workers[0]
    assert title == "Fit needs you"
    assert "touch pushed" in body

    await worker.evaluate(TAP)
    await expect(page).to_have_url(phone.home + session)
    await phone.tap("Allow")
    await expect(phone.items("assistant", "Result")).to_be_visible()
    await phone.session_has(session, status="idle")
    assert await worker.evaluate(SHOWN) == []

    # That turn ended before the person's eyes. Only the next, after they have left, is told of.
    await phone.tap("Back")
    await phone.tap("Notifications")
    await phone.shows("Notifications are on for this device.")
    await phone.api("POST", f"sessions/{session}/messages", {"id": "1", "text": "say: Unseen"})
    pushes = await until(receiver.pushes, lambda pushes: pushes[-1]["body"] == "Unseen")
    assert [push["kind"] for push in pushes] == ["test", "needs_you", "finished"]

    await phone.tap("Turn off")
    await phone.shows("Notifications are off for this device.")
    assert phone.server.request("POST", "_/push/test").status == 409

    await page.add_init_script(SAFARI_TAB)
    await page.reload()
    await phone.shows("Add to Home Screen")
    await expect(phone.button("Turn on")).to_have_count(0)
