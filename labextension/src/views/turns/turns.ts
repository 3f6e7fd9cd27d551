/** A session's turns, and the ways from one of them to another view. */
import { createContext, useEffect, useState } from 'react';

import { at, hasEnded, type Session, type Store, type Turn } from '../../api';
import { useStore } from '../useStore';

/** Lab and the phone each have their own way to get to these. */
export interface Navigation {
  openSession(id: string): void;
  /** Takes over from the moment a fork is asked for, in place of `openSession`. */
  openFork?(made: Promise<string>): void;
  showChanges(): void;
}

export const Navigator = createContext<Navigation | undefined>(undefined);

/** By session, the turn at which Changes is to open next. */
export const wantedTurns = new Map<string, string>();

const NONE: Turn[] = [];

/** They are fetched again when the agent stops working, and when `occasion` changes. */
export function useTurns(store: Store, session: Session, occasion: unknown, asked = true): Turn[] {
  const [turns, setTurns] = useState(NONE);
  const online = useStore(store, ({ connection }) => connection === 'online');
  const { id, status, state } = session;
  const undoneAt = restingSince(session);
  const fetches = asked && online && session.capabilities.includes('chat');
  const busy = !hasEnded(session) && (status === 'working' || status === 'waiting');
  useEffect(() => {
    if (!fetches) return;
    let current = true;
    store.rest.request<Turn[]>('GET', at(id, 'turns')).then(
      found => current && setTurns(found),
      // The conversation reads well without them, and a reader may lack the right.
      () => undefined
    );
    return () => void (current = false);
  }, [store, id, state, busy, fetches, occasion, undoneAt]);
  return turns;
}

/** For a conversation of `count` items, in which an undo from elsewhere leaves a notice. */
export function useChatTurns(store: Store, session: Session, count: number): [Turn[], () => void] {
  const [asked, setAsked] = useState(0);
  // Reading an ended far session should not open a link to its machine.
  const isNear = session.provider === 'local' || session.state === 'running';
  const occasion = `${asked} ${session.status === 'idle' ? count : ''}`;
  return [useTurns(store, session, occasion, isNear && count > 0), () => setAsked(n => n + 1)];
}

/** An undo from anywhere counts as activity, so this changes with it. */
export function restingSince({ status, last_activity, capabilities }: Session): string {
  return capabilities.includes('chat') && status !== 'working' ? last_activity : '';
}

export function countFiles(count: number): string {
  return `${count.toLocaleString()} file${count === 1 ? '' : 's'}`;
}

export function isUndone(turn: Turn): boolean {
  return turn.files.length > 0 && turn.undone.length === turn.files.length + turn.more;
}

/** How much of a turn's change to a file has been taken back, if any. */
export function undoneIn({ undone, partly_undone }: Turn, key: string): string | undefined {
  if (undone.includes(key)) return 'undone';
  return partly_undone?.includes(key) ? 'partly undone' : undefined;
}
