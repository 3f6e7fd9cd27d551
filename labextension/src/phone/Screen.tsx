import React, { useEffect, useRef, type ReactNode } from 'react';

import type { Store } from '../api';
import { IconButton } from '../views/chat/Icon';
import { useLasting } from '../views/chat/useLasting';
import { codeIsMissing } from '../views/chat/useModule';
import { useWatched } from '../views/chat/watched';
import { TROUBLES } from '../views/sessions';
import { useStore } from '../views/useStore';
import { goBack } from './route';

// Coming back from sleep takes a moment, which is not worth a word.
const GRACE_MS = 800;
const INCOMPLETE = { words: 'A part of this page did not load.', way: 'Reload', reloads: true };

interface Props {
  store: Store;
  title: string;
  /** Input on this screen counts as looking at that session. */
  sessionId?: string;
  subtitle?: ReactNode;
  /** Stands in for the Back button. */
  lead?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Screen({
  store,
  title,
  sessionId,
  subtitle,
  lead,
  actions,
  children
}: Props): JSX.Element {
  const main = useRef<HTMLElement>(null);
  // The tap that opened a session was made on another screen. The focus tells that it is in view.
  useEffect(() => void (sessionId && main.current!.focus()), [sessionId]);
  return (
    <>
      <header className="ja-header" data-agent-session={sessionId}>
        {lead ?? <IconButton icon="back" label="Back" onClick={goBack} />}
        <h1>{title}</h1>
        {actions}
        {subtitle}
      </header>
      <main ref={main} tabIndex={-1} data-agent-session={sessionId}>
        <Trouble store={store} />
        {children}
      </main>
    </>
  );
}

/** What is wrong with the connection, once that has lasted. */
export function useTrouble(store: Store) {
  const trouble = TROUBLES[useStore(store, state => state.connection)];
  return useLasting(Boolean(trouble), GRACE_MS) ? trouble : undefined;
}

/** On a hub, this leads through the login or the server's start, and back. */
function loadAfresh({ state: { connection, spawnUrl } }: Store): void {
  if (connection !== 'stopped' || !spawnUrl) return location.reload();
  // A reload would stop at the hub's page that asks whether to start the server.
  const next = location.pathname + location.search;
  location.replace(`${spawnUrl}?${new URLSearchParams({ next })}`);
}

function Trouble({ store }: { store: Store }): JSX.Element | null {
  const incomplete = useWatched(codeIsMissing);
  const trouble = useTrouble(store) ?? (incomplete && INCOMPLETE);
  if (!trouble) return null;
  return (
    <div className="ja-banner" role="alert">
      <p>
        {trouble.words}
        {/* Or a tap on a menu that could not be fetched would have no answer. */}
        {incomplete && trouble !== INCOMPLETE && ` ${INCOMPLETE.words}`}
      </p>
      <button
        className="ja-link"
        onClick={() => (trouble.reloads ? loadAfresh(store) : store.resume())}
      >
        {trouble.way}
      </button>
    </div>
  );
}
