import React, { useEffect, useRef, type FormEvent, type KeyboardEvent } from 'react';

import type { Store } from '../../api';
import { IconButton } from '../chat/Icon';
import { outboxOf } from '../chat/outbox';
import { reveal } from '../chat/reveal';
import { saved, useSaved, type Saved } from '../chat/saved';
import type { FileChange, Line, Part } from './report';

/** A line to comment on. */
export interface Target {
  file: string;
  line: string;
  /** The file, the cell and the line, in words for the agent. */
  where: string;
  code: string;
}

export function targetOf(file: FileChange, part: Part, [kind, number, text]: Line): Target {
  const line = `${kind === 'removed' ? 'removed line' : 'line'} ${number}`;
  const where = [JSON.stringify(file.path), part.title?.toLowerCase(), line];
  // A file with Windows line ends would show one on every line.
  const code = text.replace(/\r$/, '');
  return { file: file.key, line, where: where.filter(Boolean).join(', '), code };
}

/** The comment that is being written. It outlasts the view, and a reload. */
export function commentOf(store: Store, id: string): Saved<{ target?: Target; text: string }> {
  return saved(store, `comment:${id}`, { text: '' });
}

interface Props {
  store: Store;
  sessionId: string;
  target: Target;
  onSent(text: string): void;
}

export function CommentBox({ store, sessionId, target, onSent }: Props): JSX.Element {
  const draft = commentOf(store, sessionId);
  const { text } = useSaved(draft);
  const field = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    field.current!.focus();
    // The box may have taken the line's place.
    const view = field.current!.closest('.ja-changes');
    view?.querySelector('[data-picked]')?.scrollIntoView({ block: 'nearest' });
  }, [target]);
  const close = () => draft.set({ text });

  function send(event: FormEvent): void {
    event.preventDefault();
    if (!text.trim()) return;
    const message = `On ${reveal(target.where)}:\n\n> ${reveal(target.code)}\n\n${text.trim()}`;
    outboxOf(store).send(sessionId, message, []);
    onSent(text.trim());
    draft.set({ text: '' });
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.nativeEvent.isComposing) return;
    if (event.key === 'Escape') close();
    // A phone's keyboard has no Shift-Enter for a new line.
    const hasKeys = matchMedia('(pointer: fine)').matches;
    if (event.key === 'Enter' && !event.shiftKey && hasKeys) send(event);
  }

  return (
    <form className="ja-comment" onSubmit={send}>
      <p>
        <span>{reveal(target.where)}</span>
        <code>{reveal(target.code)}</code>
      </p>
      <IconButton icon="close" label="Close the comment" onClick={close} />
      <textarea
        ref={field}
        className="ja-input"
        aria-label="Comment"
        placeholder="Tell the agent about this line"
        rows={2}
        value={text}
        onChange={event => draft.set({ target, text: event.currentTarget.value })}
        onKeyDown={onKeyDown}
      />
      <button className="ja-button ja-primary" disabled={!text.trim()}>
        Send
      </button>
    </form>
  );
}
