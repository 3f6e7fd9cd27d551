import React, { useEffect, useRef, useState, type ReactNode } from 'react';

import { at, type FileUndo, type Item, type Session, type Undo } from '../../api';
import type { Chat } from '../chat/context';
import { draftOf } from '../chat/draft';
import { promptOf } from '../chat/prompts';
import { reveal } from '../chat/reveal';
import { useAction } from '../chat/useAction';
import { announceChangedFiles } from '../fileNews';
import { Form } from '../sessions/fields';
import { INCLUDE, ticked, type Values } from '../sessions/launch';
import { IgnoredFiles } from '../sessions/WorktreeFields';
import { useStore } from '../useStore';
import type { Undoing } from './buttons';
import { countFiles, type Navigation } from './turns';

const PATIENCE = { timeoutSeconds: 120 };
/** What the agent was told of an undo, at the end of a prompt. */
const NEWS = '\n\n[The user has undone';
const LISTED_FILES = 200;
const ACTIONS: Record<FileUndo['action'], string> = {
  restore: 'restore',
  delete: 'delete',
  merge: 'restore, but keep later work',
  nothing: 'as before already',
  clash: 'leave alone',
  lost: 'cannot restore'
};

const changes = ({ action }: FileUndo) => ['restore', 'delete', 'merge'].includes(action);

export function UndoDialog(props: Undoing & { onClose(): void }): JSX.Element {
  const { chat, turn, file, onUndone, onClose } = props;
  const { busy, error, run } = useAction();
  const [plan, setPlan] = useState<Undo>();
  const route = at(chat.sessionId, 'turns', turn.id, 'undo');
  const ask = (body: object) =>
    chat.store.rest.request<Undo>('POST', route, { file, ...body }, PATIENCE);
  const preview = async () => setPlan(await ask({ preview: true }));
  // eslint-disable-next-line hooks/exhaustive-deps -- The preview is for the opening only.
  useEffect(() => void run(preview), []);

  const [skip, setSkip] = useState<string[]>([]);
  const toggle = (key: string) =>
    setSkip(skip.includes(key) ? skip.filter(other => other !== key) : [...skip, key]);
  const count = plan?.files.filter(one => changes(one) && !skip.includes(one.key)).length ?? 0;
  // The files that may be the person's own come first, so that a long list does not hide them.
  const files = [...(plan?.files ?? [])].sort((a, b) => +!!b.unnamed - +!!a.unnamed);
  async function undo(): Promise<void> {
    const done = await ask({ seen: plan!.seen, skip }).catch(async (failure: unknown) => {
      await preview();
      throw failure;
    });
    onUndone();
    announceChangedFiles();
    if (done.files.filter(changes).length === count) return onClose();
    setPlan({ ...done, files: done.files.filter(one => !changes(one)) });
    throw new Error('These files could not be changed. The others are undone.');
  }
  return (
    <Dialog
      title={turn.undoes ? 'Take back this undo?' : `Undo this ${file ? 'file' : 'turn'}?`}
      action={count ? `Undo ${countFiles(count)}` : 'Undo'}
      disabled={busy || !count}
      onAct={() => void run(undo)}
      {...{ error, onClose }}
    >
      {turn.prompt && <blockquote>{turn.prompt}</blockquote>}
      {!plan && !error && <p>Comparing…</p>}
      <ul>
        {files.slice(0, LISTED_FILES).map(one => (
          <li key={one.key} data-left={one.reason ? '' : undefined}>
            <label>
              <input
                type="checkbox"
                checked={changes(one) && !skip.includes(one.key)}
                disabled={!changes(one)}
                onChange={() => toggle(one.key)}
              />
              <code>{reveal(one.path)}</code>
            </label>
            <small>{skip.includes(one.key) ? ACTIONS.clash : ACTIONS[one.action]}</small>
            {one.reason && <p>{one.reason}</p>}
            {one.unnamed && changes(one) && (
              <p>The agent did not name this file. If the change is yours, untick it.</p>
            )}
          </li>
        ))}
      </ul>
      {plan && plan.files.length > LISTED_FILES && (
        <p>And {countFiles(plan.files.length - LISTED_FILES)} more.</p>
      )}
      {plan && <p>{plan.notes.join(' ')} The agent is told, and you can take the undo back.</p>}
    </Dialog>
  );
}

interface ForkProps {
  chat: Chat;
  item: Item;
  navigator: Navigation;
  onClose(): void;
}

export function ForkDialog({ chat, item, navigator, onClose }: ForkProps): JSX.Element {
  const { store, sessionId } = chat;
  const session = useStore(store, state => state.sessions.get(sessionId));
  const [own, before] = [session?.agent, item.kind === 'user'];
  const specs = useStore(store, state => state.specs).filter(
    spec => spec.name === own || (spec.available && spec.capabilities.includes('chat'))
  );
  const [agent, setAgent] = useState(own);
  const [values, setValues] = useState<Values>({ cwd: session?.cwd ?? '' });
  const set = (changes: Values) => setValues({ ...values, ...changes });
  const { busy, error, run } = useAction();
  async function fork(): Promise<string> {
    const include = ticked(values, INCLUDE);
    const worktree = !!values.worktree && (include.length ? { include } : true);
    const body = { item: item.id, before: before || undefined, agent, worktree };
    const made = await store.rest.request<Session>('POST', at(sessionId, 'fork'), body, PATIENCE);
    store.add(made);
    const text = promptOf(item.text).text.split(NEWS)[0]!;
    if (before) draftOf(store, made.id).set({ text, files: [] });
    onClose();
    return made.id;
  }
  function forkAndOpen(): Promise<unknown> {
    const made = fork();
    if (!navigator.openFork) return made.then(navigator.openSession);
    navigator.openFork(made);
    return made;
  }
  return (
    <Dialog
      title={before ? 'Fork before this message' : 'Fork from here'}
      action={busy ? 'Forking…' : 'Fork'}
      disabled={busy}
      onAct={() => void run(forkAndOpen)}
      {...{ error, onClose }}
    >
      <p>
        {before
          ? 'A new session continues from just before this message, which you can edit and send there.'
          : 'A new session continues from the end of this turn.'}{' '}
        This one stays as it is.
      </p>
      <label>
        Agent
        <select className="ja-input" value={agent} onChange={e => setAgent(e.currentTarget.value)}>
          {specs.map(({ name, title }) => (
            <option key={name} value={name}>
              {title}
            </option>
          ))}
        </select>
      </label>
      {agent !== own && <p>The conversation is handed over as context, in a first message.</p>}
      <label>
        <input
          type="checkbox"
          checked={!!values.worktree}
          onChange={e => set({ worktree: e.currentTarget.checked ? 'yes' : '' })}
        />
        Work in a git worktree, with the files as they were then
      </label>
      {/* The fork of a session in a worktree gets the same ignored files as that. */}
      {values.worktree && !session?.worktree && (
        <Form.Provider value={{ values, set }}>
          <IgnoredFiles store={store} provider={session?.provider} />
        </Form.Provider>
      )}
    </Dialog>
  );
}

interface DialogProps {
  title: string;
  action: string;
  disabled: boolean;
  error: string | null;
  children: ReactNode;
  onAct(): void;
  onClose(): void;
}

function Dialog({ title, action, disabled, error, children, onAct, onClose }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current!.showModal(), []);
  return (
    <dialog ref={dialog} className="ja-turn-dialog" aria-label={title} onClose={onClose}>
      <h2>{title}</h2>
      <div>{children}</div>
      {error && <p role="alert">{error}</p>}
      <footer>
        <button className="ja-button" onClick={() => dialog.current!.close()}>
          Cancel
        </button>
        <button className="ja-button ja-primary" disabled={disabled} onClick={onAct}>
          {action}
        </button>
      </footer>
    </dialog>
  );
}
