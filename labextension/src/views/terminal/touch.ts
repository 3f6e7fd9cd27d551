/** Scrolling with a finger, which xterm lacks. Sideways panning stays the browser's. */

import type { Terminal } from '@xterm/xterm';

export function scrollByTouch(xterm: Terminal, node: HTMLElement): void {
  let lastY = 0;
  let carried = 0;

  node.addEventListener('pointerdown', event => {
    lastY = event.clientY;
    carried = 0;
    // The row under the finger may be drawn again, and its events would go with it.
    if (event.pointerType === 'touch') node.setPointerCapture(event.pointerId);
  });

  node.addEventListener('pointermove', ({ pointerType, clientX, clientY }) => {
    const screen = node.querySelector('.xterm-screen');
    if (pointerType !== 'touch' || !screen) return;
    // First what there is of a screen taller than the pane, then the terminal itself.
    const top = node.scrollTop;
    node.scrollTop += lastY - clientY;
    carried += lastY - clientY - (node.scrollTop - top);
    lastY = clientY;

    const rowHeight = screen.clientHeight / xterm.rows;
    const rows = Math.trunc(carried / rowHeight);
    carried -= rows * rowHeight;
    if (xterm.modes.mouseTrackingMode === 'none') return xterm.scrollLines(rows);
    const wheel = { deltaY: Math.sign(rows), deltaMode: WheelEvent.DOM_DELTA_LINE };
    for (let row = 0; row < Math.abs(rows); row++) {
      screen.dispatchEvent(new WheelEvent('wheel', { ...wheel, clientX, clientY, bubbles: true }));
    }
  });
}
