import React, { useEffect, useRef, type FormEvent, type KeyboardEvent } from 'react';

import type { Store } from '../../api';
import { IconButton } from '../chat/Icon';
import { isComposing, sends } from '../chat/keys';
import { outboxOf } from '../chat/outbox';
import { reveal } from '../chat/reveal';
import { useWatched } from '../chat/watched';
import { commentOf, type Target } from './comment';
import type { FileChange, Line, Part } from './report';

export function targetOf(file: FileChange, part: Part, [kind, number, text]: Line): Target {
  const line = `${kind === 'removed' ? 'removed line' : 'line'} ${number}`;
  const where = [JSON.stringify(file.path), part.title?.toLowerCase(), line];
  // A file with Windows line ends would show one on every line.
  const code = text.replace(/\r$/, '');
  return { file: file.key, line, where: where.filter(Boolean).join(', '), code };
}

interface Props {
  store: Store;
  sessionId: string;
  target: Target;
  onSent(text: string): void;
}

export function CommentBox({ store, sessionId, target, onSent }: Props): JSX.Element {
  const draft = commentOf(store, sessionId);
  const { text } = useWatched(draft);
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
    if (event.key === 'Escape' && !isComposing(event)) close();
    if (sends(event)) send(event);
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
