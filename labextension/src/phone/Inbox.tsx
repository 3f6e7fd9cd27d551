/** All that needs the person, across sessions, to be answered in place. */
import React, { useCallback, useEffect, useMemo, useRef, useState, type RefObject } from 'react';

import { needsYou, type Item, type Session, type Store } from '../api';
import { Requests } from '../views/chat';
import { Icon } from '../views/chat/Icon';
import { loadMarkdown } from '../views/chat/Markdown';
import { useLasting } from '../views/chat/useLasting';
import { useModule } from '../views/chat/useModule';
import { place } from '../views/sessions/describe';
import { useFetched } from '../views/sessions/useFetched';
import { useStore } from '../views/useStore';
import { ending } from './ending';
import { ignoreTap } from './Guarded';
import { go } from './route';
import { Screen } from './Screen';

const LINES = 3;
const LINE_LENGTH = 160;
const STEADY_MS = 600;
// A request comes a moment after its status, and goes a moment before.
const DIALOG_DELAY_MS = 700;

export function Inbox({ store }: { store: Store }): JSX.Element {
  const { sessions, requests, connection } = useStore(store, state => state);
  const waiting = useInOrderOfComing(
    [...sessions.values()].filter(each => needsYou(each) || requests.get(each.id)?.length)
  );
  const list = useRef<HTMLDivElement>(null);
  const steady = useSteady(list, `${waiting.map(session => session.id)}`);
  return (
    <Screen store={store} title="Needs you">
      <div className="ja-page">
        {/* When a card goes, the next one slides under the finger. A second tap is not for it. */}
        <div
          ref={list}
          className="ja-inbox"
          role="group"
          aria-disabled={!steady}
          onClickCapture={steady ? undefined : ignoreTap}
        >
          {waiting.map(session => (
            <Entry key={session.id} store={store} session={session} />
          ))}
        </div>
        {!waiting.length && connection === 'online' && (
          <div className="ja-blank" role="status">
            <Icon name="check" />
            <b>Nothing needs you.</b>
            <p>Approvals and questions from all your sessions come here.</p>
          </div>
        )}
      </div>
    </Screen>
  );
}

function Entry({ store, session }: { store: Store; session: Session }): JSX.Element {
  const { id, title, reason, last_line } = session;
  const request = useStore(store, state => state.requests.get(id)?.[0]?.id);
  const online = useStore(store, state => state.connection === 'online');
  const hasChat = session.capabilities.includes('chat');
  const inDialog = useLasting(online && !request, DIALOG_DELAY_MS);
  const { value: lines } = useFetched(
    useCallback(
      async () => (request && hasChat ? linesBefore(store, id) : undefined),
      [store, id, request, hasChat]
    )
  );
  return (
    <article aria-label={title} data-session={id}>
      <button className="ja-inbox-head" onClick={() => go({ session: id })}>
        <b>{title}</b>
        <span>{place(session)}</span>
        <Icon name="chevron" />
      </button>
      <div className="ja-inbox-lines">
        {lines?.map(item => (
          <p key={item.id} data-kind={item.kind}>
            {item.kind === 'assistant' ? <Ending text={item.text} /> : gist(item)}
          </p>
        )) ?? <p>{last_line}</p>}
      </div>
      <Requests store={store} sessionId={id} />
      {!online && !request && <p className="ja-faint">Its request needs a connection.</p>}
      {inDialog && (
        <div className="ja-inbox-dialog">
          <p>{reason ?? 'It waits in its terminal.'}</p>
          <button className="ja-button" onClick={() => go({ session: id })}>
            Answer there
          </button>
        </div>
      )}
    </article>
  );
}

/** The call that is asked about is left out, since the card shows it. */
async function linesBefore(store: Store, id: string): Promise<Item[]> {
  const { items } = await store.rest.conversation(id, { limit: 3 * LINES });
  return items
    .filter(({ kind, state, text }) => text && kind !== 'thinking' && state !== 'running')
    .slice(-LINES);
}

/** A reply leads up to the request, so its end matters. */
function Ending({ text }: { text: string }): JSX.Element {
  const markdown = useModule(loadMarkdown);
  const runs = useMemo(
    () => ending(markdown?.parse(text)?.flatMap(block => block.nodes) ?? [text], LINE_LENGTH),
    [markdown, text]
  );
  return (
    <>
      {runs.map((run, place) =>
        typeof run === 'string'
          ? run
          : markdown && <markdown.Formula key={place} {...run} display={false} />
      )}
    </>
  );
}

/** Of anything else, the start does. */
function gist({ kind, text, tool, view }: Item): string {
  const whole = kind === 'tool' ? `${tool}: ${view?.command || text}` : text;
  const line = whole.replace(/\s+/g, ' ').trim();
  return line.length <= LINE_LENGTH ? line : `${line.slice(0, LINE_LENGTH)}…`;
}

/** The longest waiting first. Later ones join at the end, and none changes its place. */
function useInOrderOfComing(sessions: Session[]): Session[] {
  const since = useRef(new Map<string, string>());
  since.current = new Map(
    sessions.map(({ id, last_activity }) => [id, since.current.get(id) ?? last_activity])
  );
  return sessions.sort((a, b) => since.current.get(a.id)!.localeCompare(since.current.get(b.id)!));
}

/** False for a moment after the list's height or its `members` have changed. */
function useSteady(list: RefObject<HTMLElement>, members: string): boolean {
  const [steadyFor, setSteadyFor] = useState<string>();
  useEffect(() => {
    let timer: number | undefined;
    const observer = new ResizeObserver(() => {
      setSteadyFor(undefined);
      clearTimeout(timer);
      timer = window.setTimeout(() => setSteadyFor(members), STEADY_MS);
    });
    observer.observe(list.current!);
    return () => {
      observer.disconnect();
      clearTimeout(timer);
    };
  }, [list, members]);
  return steadyFor === members;
}
