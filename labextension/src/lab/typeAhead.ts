/** Takes the keys that a person types between asking for a session and seeing it. */

import { EditorView } from '@codemirror/view';

import type { Store } from '../api';
import { draftOf } from '../views/chat/draft';
import { Command, type Context } from './context';
import type { SessionPanel } from './panel';
import type { Opening } from './panels';

/** A panel that is still not ready after this long gets the keys all the same. */
const PATIENCE_MS = 5000;

/** What was typed for a start that failed. The next box begins with it. */
let leftOver = '';

/** A box with a field. It is modal, so that no widget can take the focus from it. */
export class TypeAhead {
  private readonly node = document.createElement('dialog');
  private readonly heading = this.add('h2');
  private readonly error = this.add('p', { className: 'ja-error', role: 'alert' });
  private readonly field = this.add('textarea', {
    className: 'ja-input',
    ariaLabel: 'Type ahead',
    placeholder: 'What you type here goes into the chat’s message field.',
    rows: 3,
    value: leftOver
  });

  constructor(title: string) {
    leftOver = '';
    const button = this.add('button', { className: 'ja-button', textContent: 'Close' });
    // The second click of a double-click may land anywhere here, and must leave the field its keys.
    button.onclick = ({ detail }) => detail > 1 || this.close();
    this.node.onmousedown = event => {
      const isText = event.target === this.field || event.target === this.error;
      if (!isText) event.preventDefault();
    };
    this.node.oncancel = () => this.close();
    this.node.className = 'ja-turn-dialog ja-lab-ahead';
    this.node.dataset.lmSuppressShortcuts = '';
    this.node.dataset.jpSuppressContextMenu = '';
    this.node.onclose = () => this.isOpen || this.node.remove();
    this.show(title);
  }

  /** The person may close it, to work on during a slow start. */
  get isOpen(): boolean {
    return this.node.open;
  }

  get text(): string {
    return this.field.value.trimStart();
  }

  close(): void {
    if (!this.isOpen) return;
    this.node.close();
    // Chromium gives the focus back without the caret, and the field would then take no keys.
    const focused = document.activeElement as HTMLElement | null;
    focused?.blur();
    // The browser would put an editor's caret at its start, and a busy page leaves it there.
    const editor = focused?.isContentEditable && EditorView.findFromDOM(focused);
    if (editor) editor.focus();
    else focused?.focus({ preventScroll: true });
  }

  whenClosed(listener: () => void): void {
    this.node.addEventListener('close', listener, { once: true });
  }

  /** Make way for one of Lab's dialogs. */
  async aside<T>(ask: () => Promise<T>): Promise<T> {
    this.close();
    const answer = await ask();
    this.show();
    return answer;
  }

  /** The focus stays in the field, so that typing cannot close the message unseen. */
  tell(title: string, message: string): void {
    this.error.textContent = message;
    this.field.placeholder = '';
    this.show(title);
  }

  /** Keep the text for the next try, as it is when the box closes. */
  keep(): void {
    const keep = () => (leftOver = this.text);
    keep();
    this.field.oninput = keep;
  }

  /** The text is never sent, and never typed into a terminal, where it could answer a dialog. */
  moveToDraft(store: Store, sessionId: string): void {
    if (!this.text) return;
    draftOf(store, sessionId).update(draft => ({
      ...draft,
      text: `${draft.text.trimEnd()}\n\n${this.text}`.trimStart()
    }));
  }

  private show(title = this.heading.textContent): void {
    this.node.ariaLabel = this.heading.textContent = title;
    if (this.isOpen) return;
    document.body.append(this.node);
    this.node.showModal();
    this.field.setSelectionRange(this.field.textLength, this.field.textLength);
  }

  private add<Tag extends keyof HTMLElementTagNameMap>(
    tag: Tag,
    properties: Partial<HTMLElementTagNameMap[Tag]> = {}
  ): HTMLElementTagNameMap[Tag] {
    return this.node.appendChild(Object.assign(document.createElement(tag), properties));
  }
}

/**
 * Open the session that `find` gives, with what was typed meanwhile in its message field. A caller
 * that `showsErrors` itself gets the box out of its way, unless something was typed there.
 */
export async function openWhenReady(
  { store, commands }: Context,
  title: string,
  find: (box: TypeAhead) => Promise<Opening | undefined>,
  { showsErrors = false } = {}
): Promise<SessionPanel | undefined> {
  const box = new TypeAhead(`${title}…`);
  try {
    const opening = await find(box);
    const panel: SessionPanel | undefined =
      opening && (await commands.execute(Command.open, { ...opening, restoring: !box.isOpen }));
    if (panel) {
      // The launcher moves the panel once it has it, which must come before the handover.
      void handOver(store, box, panel);
      return panel;
    }
    box.close();
  } catch (error) {
    if (showsErrors && !box.text) box.close();
    else box.tell(`${title} Failed`, (error as Error).message);
  }
  box.keep();
  return undefined;
}

async function handOver(store: Store, box: TypeAhead, panel: SessionPanel): Promise<void> {
  const body = panel.content;
  const deadline = Date.now() + PATIENCE_MS;
  const lacksChat = () => box.isOpen && !!box.text && body.hasChat && body.view !== 'chat';
  do {
    if (lacksChat()) body.showView('chat');
    await new Promise(requestAnimationFrame);
  } while (
    box.isOpen &&
    !panel.isDisposed &&
    (lacksChat() || (!body.takesKeys && Date.now() < deadline))
  );

  // Nothing is awaited from here on, so no key can fall between the box and the panel.
  if (box.text && !body.hasChat) {
    box.tell('Nothing Was Sent', 'The terminal was not ready for your keys. You can copy them.');
    return box.whenClosed(() => panel.isDisposed || body.takeFocus());
  }
  box.moveToDraft(store, panel.sessionId);
  if (!box.isOpen) return;
  box.close();
  if (!panel.isDisposed) body.takeFocus();
}
