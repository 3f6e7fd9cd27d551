import React, { useEffect, useLayoutEffect, useRef, useState, type FormEvent } from 'react';

import { hasEnded, type Session, type Store } from '../api';
import { IconButton } from '../views/chat/Icon';
import { useAction } from '../views/chat/useAction';
import { lossOfStopping } from '../views/sessions';
import { goBack } from './route';

interface Props {
  store: Store;
  session: Session;
  onClose(): void;
}

export function SessionMenu({ store: { rest }, session, onClose }: Props): JSX.Element {
  const sheet = useRef<HTMLDialogElement>(null);
  const title = useRef<HTMLInputElement>(null);
  const action = useAction();
  const { id } = session;
  useLayoutEffect(() => {
    title.current!.value = title.current!.placeholder;
    sheet.current!.showModal();
  }, []);

  const [opened] = useState(session);
  const [work, setWork] = useState<string | null>(null);
  const [discard, setDiscard] = useState(false);
  // If git cannot tell, no choice is offered, and the worktree is kept.
  useEffect(() => void rest.unsavedWork(opened).then(setWork, console.warn), [rest, opened]);

  const close = () => sheet.current?.close();
  const run = (job: () => Promise<unknown>) => void action.run(() => job().then(close));

  function rename(event: FormEvent): void {
    event.preventDefault();
    run(() => rest.change(id, { title: title.current!.value.trim() || session.title }));
  }

  function stop(): void {
    const loss = lossOfStopping(session);
    if (!loss || confirm(loss)) run(() => rest.stop(id));
  }

  function remove(): void {
    const fate = discard ? 'is discarded for good' : `stays at ${session.worktree?.path}`;
    const worktree = work ? ` Its worktree, with ${work}, ${fate}.` : '';
    if (confirm(`Delete “${session.title}” and its history?${worktree}`))
      run(() => rest.delete(id, discard).then(goBack));
  }

  return (
    <dialog
      ref={sheet}
      className="ja-sheet"
      aria-label="Session menu"
      onClose={onClose}
      onClick={event => event.target === sheet.current && close()}
    >
      <fieldset className="ja-stack" disabled={action.busy}>
        <div className="ja-row">
          <p>{session.cwd}</p>
          <IconButton icon="close" label="Close" onClick={close} />
        </div>
        <form className="ja-row" onSubmit={rename}>
          <input
            ref={title}
            className="ja-input"
            aria-label="Title"
            placeholder={session.title}
            maxLength={200}
          />
          <button className="ja-button">Rename</button>
        </form>
        {hasEnded(session) ? (
          <button className="ja-button" onClick={() => run(() => rest.resume(id))}>
            Resume the session
          </button>
        ) : (
          <button className="ja-button" onClick={stop}>
            Stop the session
          </button>
        )}
        <button className="ja-button ja-danger" onClick={remove}>
          Delete
        </button>
        {work && (
          <label className="ja-check">
            <input type="checkbox" onChange={event => setDiscard(event.target.checked)} />
            On deleting, also discard its worktree, with {work}
          </label>
        )}
        {action.error && (
          <p className="ja-error" role="alert">
            {action.error}
          </p>
        )}
      </fieldset>
    </dialog>
  );
}
