/** Which sessions have had something to say since this device last showed them. */
import { useEffect } from 'react';

import type { Session, Store } from '../api';
import { saved } from '../views/chat/saved';
import { useWatched } from '../views/chat/watched';
import { useStore } from '../views/useStore';

/** Each session's `last_activity` when it was last shown. Null before the first visit. */
const marksOf = (store: Store) => saved<Record<string, string> | null>(store, 'seen', null);

/** What was there before the first visit is not news. */
export function trackUnread(store: Store): void {
  const marks = marksOf(store);
  const stop = store.watch(() => {
    if (!store.state.listed) return;
    stop();
    const sessions = [...store.state.sessions.values()];
    const seen = (session: Session) =>
      marks.value ? (marks.value[session.id] ?? '') : session.last_activity;
    marks.set(Object.fromEntries(sessions.map(session => [session.id, seen(session)])));
  });
}

export function useUnread(store: Store): (session: Session) => boolean {
  const marks = useWatched(marksOf(store));
  return ({ id, last_line, last_activity, state, status }) =>
    Boolean(marks && last_line) &&
    !(state === 'running' && status === 'working') &&
    last_activity > (marks?.[id] ?? '');
}

export function useMarkSeen(store: Store, sessionId: string): void {
  const time = useStore(store, state => state.sessions.get(sessionId)?.last_activity);
  useEffect(() => {
    const marks = marksOf(store);
    const mark = () => time && !document.hidden && marks.set({ ...marks.value, [sessionId]: time });
    mark();
    document.addEventListener('visibilitychange', mark);
    return () => document.removeEventListener('visibilitychange', mark);
  }, [store, sessionId, time]);
}
