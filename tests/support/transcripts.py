"""Long conversations: writing one into the store, and scrolling through it in a page."""

TOP_ROW = """() => {
    const edge = document.querySelector('.ja-scroll').getBoundingClientRect().top;
    const row = [...document.querySelectorAll('[data-index]')]
        .find(each => each.getBoundingClientRect().bottom > edge);
    return [Number(row.dataset.index), Math.round(row.getBoundingClientRect().top - edge)];
}"""
# Scrolls in steps, and tells how far a row in view ever strayed from where the step should put it.
SCROLL = """async ([step, goal]) => {
    const frame = document.querySelector('.ja-scroll');
    const top = row => row.getBoundingClientRect().top - frame.getBoundingClientRect().top;
    let strayed = 0, mostRows = 0;
    for (;;) {
        const rows = [...frame.querySelectorAll('[data-index]')];
        const row = rows.find(each => top(each) > 0);
        if (Math.sign(step) * (row.dataset.index - goal) >= 0) return [strayed, mostRows];
        const expected = top(row) + frame.scrollTop;
        frame.dispatchEvent(new WheelEvent('wheel'));
        frame.scrollTop += step;
        const moved = frame.scrollTop;
        for (let n = 0; n < 2; n++) await new Promise(requestAnimationFrame);
        strayed = Math.max(strayed, Math.abs(top(row) - (expected - moved)));
        mostRows = Math.max(mostRows, rows.length);
    }
}"""


def start_with_history(server, items):
    """An ended session of Claude Code whose conversation is `items`: the fields of each."""
    from jupyter_agents.model import Item, now
    from jupyter_agents.store import item_log
    from jupyter_agents.store.folder import CHAT, SessionFolder

    session = server.api("POST", "sessions", {"agent": "claude"})["id"]
    server.api("POST", f"sessions/{session}/stop")
    numbered = (
        Item(id=f"old-{index}", index=index, seq=index + 1, time=now(), **item)
        for index, item in enumerate(items)
    )
    item_log.append(SessionFolder(server.sandbox.data, session).newest(CHAT), 0, numbered)
    return session
