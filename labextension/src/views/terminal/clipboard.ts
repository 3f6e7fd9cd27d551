/** Programs may write the clipboard, and never read it. */

import type { Terminal } from '@xterm/xterm';

/** `onOffer` gets text that a program wants copied, when that needs a click. */
export function shareClipboard(
  xterm: Terminal,
  node: HTMLElement,
  onOffer: (text: string) => void
): void {
  xterm.parser.registerOscHandler(52, data => {
    const text = decode(data.slice(data.indexOf(';') + 1));
    if (!text) return true;
    // A session in the background must not replace what its user has just copied elsewhere.
    if (document.activeElement === xterm.textarea) copy(text).catch(() => onOffer(text));
    else onOffer(text);
    return true;
  });

  // So that the next Ctrl+C interrupts.
  node.addEventListener('copy', () => xterm.clearSelection());

  // An escape byte in pasted text could end the paste early, and have the rest run as keys.
  const paste = (event: ClipboardEvent) => {
    event.preventDefault();
    event.stopPropagation();
    const text = event.clipboardData?.getData('text/plain');
    if (text) xterm.paste(text.replaceAll('\x1b', '␛'));
  };
  node.addEventListener('paste', paste, { capture: true });
}

export async function copy(text: string): Promise<void> {
  if (isSecureContext) return navigator.clipboard.writeText(text);
  // A hub on plain http has only the old way.
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
    event.stopPropagation();
  };
  document.addEventListener('copy', fill, true);
  const copied = document.execCommand('copy');
  document.removeEventListener('copy', fill, true);
  if (!copied) throw new Error('The browser did not allow copying.');
}

/** Empty for anything but base64, such as the `?` that asks to read. */
function decode(base64: string): string {
  try {
    return new TextDecoder().decode(Uint8Array.from(atob(base64), c => c.charCodeAt(0)));
  } catch {
    return '';
  }
}
