/** The data of the REST routes and the sockets. Most of it is generated from the Python structs. */
import type * as G from './generated';
import type { Session } from './generated';

export type * from './generated';

export const MAX_MESSAGE_BYTES = 256 * 1024;
export const MAX_INPUT_BYTES = 4 * 1024 * 1024;
export const MAX_ATTACHMENT_BYTES = 25 * 1024 * 1024;
export const MAX_SIZE = 1000;

export type State = G.Session['state'];
export type Status = G.Session['status'];
export type Mode = G.Session['mode'];
export type Decision = G.Answer['decision'];
export type Capability = G.Session['capabilities'][number];
export type Provider = G.ProviderSpec;

/** An adapter may leave these three out, but the store always sets them. */
export type Item = G.Item & Required<Pick<G.Item, 'index' | 'seq' | 'time'>>;
export type Page = Omit<G.Page, 'items'> & { items: Item[] };

export type ListEvent = G.SessionEvent | G.Deleted | G.RequestEvent | G.Resolved | G.Ready;
export type ChatEvent = (G.ItemEvent & { item: Item }) | G.Delta | G.MessageEvent | G.Reset;

export type TerminalEvent =
  | { type: 'snapshot'; cols: number; rows: number; offset: number }
  | { type: 'resize'; cols: number; rows: number }
  | { type: 'exit'; code: number | null }
  | { type: 'error'; message: string };

export function hasEnded(session: Session): boolean {
  return session.state === 'exited' || session.state === 'interrupted';
}

/** Its host lives, but is frozen, hangs, or is of another version. */
export function isSilent(session: Session): boolean {
  return session.state === 'running' && session.cause === 'host_silent';
}

/** Whether there is an agent that can be talked to. */
export function isLive(session: Session | undefined): boolean {
  return session?.state === 'running' && !isSilent(session);
}

export function needsYou(session: Session): boolean {
  return session.state === 'running' && session.status === 'waiting';
}

/** An id of the client's own. `crypto.randomUUID` is missing on plain http. */
export function newId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(6));
  return Array.from(bytes, byte => byte.toString(16).padStart(2, '0')).join('');
}
