/** What the page knows of the sessions, kept current through the events socket. */

import { Link } from './link';
import { ApiError, Rest, type Address } from './rest';
import type { ChatEvent, ListEvent, Request, Session, Spec } from './types';

export type Connection =
  | 'connecting'
  | 'online'
  | 'paused' // by this page, while nobody looks at it
  | 'offline'
  | 'expired' // the login
  | 'stopped'; // the server

interface Listing {
  sessions: ReadonlyMap<string, Session>;
  /** The open requests, by session. */
  requests: ReadonlyMap<string, readonly Request[]>;
}

/** Replaced, never changed, so that parts can be compared by identity. */
export interface Snapshot extends Listing {
  connection: Connection;
  /** Whether the sessions have been listed once. Until then, a missing one may yet come. */
  listed: boolean;
  specs: readonly Spec[];
  /** Counts cleared histories. An ended session has no socket on which to hear of its own. */
  erasures: number;
}

const EMPTY: Listing = { sessions: new Map(), requests: new Map() };
const TROUBLE: Record<number, Connection> = {
  401: 'expired',
  403: 'expired',
  424: 'stopped',
  502: 'stopped',
  503: 'stopped'
};

export class Store {
  readonly rest: Rest;
  state: Snapshot = { ...EMPTY, connection: 'paused', listed: false, specs: [], erasures: 0 };
  private readonly link: Link<ListEvent | ChatEvent>;
  private readonly watchers = new Set<() => void>();
  private readonly followers = new Map<string, Set<(event: ChatEvent) => void>>();
  /** A new connection's listing, which replaces the old one only when it is whole. */
  private incoming?: Listing;

  /** It starts paused. */
  constructor(address: Address) {
    this.rest = new Rest(address);
    this.link = new Link(this.rest.socketUrl('events'), {
      onOpen: () => {
        this.incoming = EMPTY;
        this.followers.clear();
        void this.refreshSpecs();
      },
      onEvent: event => this.receive(event),
      onDown: () => void this.diagnose()
    });
  }

  /** Call `watcher` after each change of `state`, until the returned function is called. */
  watch = (watcher: () => void): (() => void) => {
    this.watchers.add(watcher);
    return () => void this.watchers.delete(watcher);
  };

  /** Close this socket and, as they follow the connection, every terminal's. */
  pause(): void {
    this.link.close();
    this.update({ connection: 'paused' });
  }

  /** Connect, without waiting for the next retry. */
  resume(): void {
    if (this.state.connection === 'paused') this.update({ connection: 'connecting' });
    this.link.open();
  }

  /**
   * A session's items and messages after the seq `after`, for as long as this connection lasts.
   * Views of one session share a subscription, so each may see events that it has had already.
   */
  subscribe(session: string, after: number, follower: (event: ChatEvent) => void): () => void {
    const followers = this.followers.get(session) ?? new Set();
    this.followers.set(session, followers.add(follower));
    this.link.send({ type: 'subscribe', session, after });
    return () => {
      followers.delete(follower);
      if (!followers.size && this.followers.get(session) === followers) {
        this.followers.delete(session);
        this.link.send({ type: 'unsubscribe', session });
      }
    };
  }

  /** Send any other frame on the events socket. */
  tell(frame: object): boolean {
    return this.link.send(frame);
  }

  /** Show a session that a call has just started, ahead of the socket's word of it. */
  add(session: Session): void {
    if (!this.state.sessions.has(session.id)) this.receive({ type: 'session', session });
  }

  async clearHistory(session: string): Promise<void> {
    await this.rest.clearHistory(session);
    this.update({ erasures: this.state.erasures + 1 });
  }

  async refreshSpecs(): Promise<void> {
    const specs = await this.rest.specs().catch(() => this.state.specs);
    if (JSON.stringify(specs) !== JSON.stringify(this.state.specs)) this.update({ specs });
  }

  private receive(event: ListEvent | ChatEvent): void {
    switch (event.type) {
      case 'ready':
        this.update({ ...this.incoming, connection: 'online', listed: true });
        this.incoming = undefined;
        break;
      case 'session':
      case 'deleted':
      case 'request':
      case 'resolved':
        if (this.incoming) this.incoming = apply(this.incoming, event);
        else this.update(apply(this.state, event));
        break;
      case 'item':
      case 'delta':
      case 'message':
      case 'reset':
        for (const follower of [...(this.followers.get(event.session) ?? [])]) follower(event);
    }
  }

  /** A browser hides why a socket failed. A plain request shows it. */
  private async diagnose(): Promise<void> {
    if (['online', 'connecting'].includes(this.state.connection)) {
      this.update({ connection: 'offline' });
    }
    const status = await this.rest.probe().then(
      () => 200,
      (error: ApiError) => error.status
    );
    if (['offline', 'expired', 'stopped'].includes(this.state.connection)) {
      this.update({ connection: TROUBLE[status] ?? 'offline' });
    }
  }

  private update(change: Partial<Snapshot>): void {
    this.state = { ...this.state, ...change };
    for (const watcher of [...this.watchers]) watcher();
  }
}

function apply({ sessions, requests }: Listing, event: Exclude<ListEvent, { type: 'ready' }>) {
  if (event.type === 'session') {
    return { sessions: new Map(sessions).set(event.session.id, event.session), requests };
  }
  if (event.type === 'deleted') {
    return {
      sessions: without(sessions, event.session),
      requests: without(requests, event.session)
    };
  }
  const id = event.type === 'request' ? event.request.id : event.request;
  const open = (requests.get(event.session) ?? []).filter(request => request.id !== id);
  if (event.type === 'request') open.push(event.request);
  return { sessions, requests: new Map(requests).set(event.session, open) };
}

function without<V>(map: ReadonlyMap<string, V>, key: string): Map<string, V> {
  const rest = new Map(map);
  rest.delete(key);
  return rest;
}
