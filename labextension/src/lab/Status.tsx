import React from 'react';

import type { Session, Store } from '../api';
import { baseName, describe, Strip, tone } from '../views/sessions';
import { ListIcon } from '../views/sessions/ListIcon';
import { useStore } from '../views/useStore';

interface Props {
  store: Store;
  sessionId: string;
}

/** A session's state, permission mode and notebook, in one line. */
export function Status({ store, sessionId }: Props) {
  const session = useStore(store, state => state.sessions.get(sessionId));
  if (!session) return null;
  return (
    <span className="ja-lab-status" data-tone={tone(session)}>
      <span className="ja-session-dot" />
      <b className="ja-lab-status-title">{session.title}</b>
      <span className="ja-lab-status-state">{describe(session)}</span>
      {session.sandbox && (
        <span className="ja-lab-status-sandbox" title="It can write only in its folder">
          <ListIcon name="shield" />
          Sandboxed
        </span>
      )}
      {session.permission_mode && (
        <span className="ja-lab-status-permissions" title={session.permissions ?? undefined}>
          Permissions: {session.permission_mode}
        </span>
      )}
      <NotebookName session={session} className="ja-lab-status-notebook" />
    </span>
  );
}

/** A side panel stays while the notebooks beside it change, and its toolbar has no room for this. */
export function BoundNotebook({ store, sessionId }: Props) {
  const session = useStore(store, state => state.sessions.get(sessionId));
  return session ? <NotebookName session={session} className="ja-lab-bound" /> : null;
}

function NotebookName({ session, className }: { session: Session; className: string }) {
  const { notebook, worktree } = session;
  if (!notebook) return null;
  return (
    <span className={className} title={notebook}>
      Notebook: {baseName(notebook)}
      {worktree && notebook.startsWith(`${worktree.path}/`) && ' in the worktree'}
    </span>
  );
}

/** In a sandbox, the host asks about the kernel, and the agent's terminal shows nothing of that. */
export function HiddenRequest({ store, sessionId, onShow }: Props & { onShow(): void }) {
  const asks = useStore(
    store,
    ({ sessions, requests }) => sessions.get(sessionId)?.sandbox && requests.get(sessionId)?.length
  );
  if (!asks) return null;
  return (
    <Strip warning>
      <span>A request waits for your answer in the chat.</span>
      <button className="ja-strip-button" onClick={onShow}>
        Show the request
      </button>
    </Strip>
  );
}
