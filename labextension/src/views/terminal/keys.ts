/** Who gets a key: the program, the pane, the browser or the page around it. */

import type { Terminal } from '@xterm/xterm';

const MAC = /Mac|iPhone|iPad/.test(navigator.userAgent);
// What Alt+Enter sends. Agents take it as a new line, and a shell runs nothing for it.
const NEW_LINE = '\x1b\r';

export function routeKeys(
  xterm: Terminal,
  node: HTMLElement,
  onFind: () => void,
  signal: AbortSignal
): void {
  xterm.attachCustomKeyEventHandler(event => {
    const key = event.key.toLowerCase();
    const command = (MAC ? event.metaKey : event.ctrlKey) && !event.altKey;
    const shiftOnly = event.shiftKey && !event.ctrlKey && !event.altKey && !event.metaKey;
    if (command && (key === 'v' || (key === 'c' && xterm.hasSelection()))) {
      // Left alone, the browser fires its own paste or copy event, which needs no permission.
      event.stopPropagation();
      if (key === 'c' && event.shiftKey) take(event, () => document.execCommand('copy'));
      return false;
    }
    if (command && key === 'f' && !event.shiftKey) return take(event, onFind);
    if (shiftOnly && key === 'enter' && !event.isComposing) {
      return take(event, () => xterm.input(NEW_LINE));
    }
    return !isForPage(event);
  });
  node.addEventListener('keydown', event => isForPage(event) || event.stopPropagation());
  // Notebook 7 looks for its shortcuts before a key comes to its target, unless this mark is there.
  window.addEventListener(
    'keydown',
    event => node.toggleAttribute('data-lm-suppress-shortcuts', !isForPage(event)),
    { capture: true, signal }
  );
}

/** A terminal cannot express these, and they are the keyboard's way out of the pane. */
function isForPage(event: KeyboardEvent): boolean {
  return event.metaKey || (event.ctrlKey && event.shiftKey && /^[A-Za-z{}[\]]$/.test(event.key));
}

function take(event: KeyboardEvent, act: () => unknown): false {
  event.preventDefault();
  event.stopPropagation();
  if (event.type === 'keydown') act();
  return false;
}
