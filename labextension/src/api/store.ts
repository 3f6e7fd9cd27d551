/** What the page knows of the sessions, kept current through the events socket. */

import { step, type Connection, type Effect, type Happening } from './connection';
import { Link } from './link';
import { Rest, type Address, type Probed, type Visitor } from './rest';
import type { ChatEvent, ListEvent, Request, Session, Spec } from './types';

interface Listing {
  sessions: ReadonlyMap<string, Session>;
  /** The open requests, by session. */
  requests: ReadonlyMap<string, readonly Request[]>;
}

/** Replaced, never changed, so that parts can be compared by identity. */
export interface Snapshot extends Listing {
  connection: Connection;
  /** The hub's page that starts the server, while it is stopped. */
  spawnUrl?: string;
  /** Whether the sessions have been listed once. Until then, a missing one may yet come. */
  listed: boolean;
  specs: readonly Spec[];
  /** Counts cleared histories. An ended session has no socket on which to hear of its own. */
  erasures: number;
  /** The mistake in the settings files. */
  settingsError?: string | null;
}

type SettingsEvent = { type: 'settings'; error: string | null };

const EMPTY: Listing = { sessions: new Map(), requests: new Map() };
const FIRST_WAIT_MS = 250;
const MAX_WAIT_MS = 5000;

export class Store {
  readonly rest: Rest;
  state: Snapshot = { ...EMPTY, connection: 'paused', listed: false, specs: [], erasures: 0 };
  /** Whether a message waits to go out, for which the page stays connected. */
  hasUnsent = false;
  private readonly link: Link<ListEvent | ChatEvent | SettingsEvent>;
  private readonly subscribers = new Set<() => void>();
  private readonly chatSubscribers = new Map<string, Set<(event: ChatEvent) => void>>();
  /** A new connection's listing, which replaces the old one only when it is whole. */
  private incoming?: Listing;
  private probing?: Promise<Probed>;
  private wait = { timer: 0, ms: 0, since: 0 };
  private readonly awaitingConnection: (() => void)[] = [];

  /** It starts paused. What the browser keeps for it is for `visitor` alone. */
  constructor(
    address: Address,
    readonly visitor: Visitor = { name: '', owner: true }
  ) {
    this.rest = new Rest(address, () => {
      this.doubt();
      return new Promise(resolve => this.awaitingConnection.push(resolve));
    });
    this.link = new Link(this.rest.socketUrl('events'), {
      onOpen: () => {
        this.incoming = EMPTY;
        this.chatSubscribers.clear();
        this.link.send({ type: 'watch_settings' });
        void this.refreshSpecs();
      },
      onEvent: event => this.receive(event),
      onDown: () => this.handle('dropped')
    });
  }

  /** Call `subscriber` after each change of `state`, until the returned function is called. */
  watch = (subscriber: () => void): (() => void) => {
    this.subscribers.add(subscriber);
    return () => void this.subscribers.delete(subscriber);
  };

  /** Call `listener` each time that the connection comes to be `connection`. */
  onConnection(connection: Connection, listener: () => void): void {
    let was = false;
    this.watch(() => {
      const before = was;
      was = this.state.connection === connection;
      if (was && !before) listener();
    });
  }

  /** Close this socket and, as they follow the connection, every terminal's. */
  pause(): void {
    this.handle('pause');
  }

  /** Connect, without waiting for the next retry. */
  resume(): void {
    this.handle('resume');
  }

  /** Check the connection, which may be worse than its socket shows. */
  doubt(): void {
    this.handle('doubt');
  }

  /**
   * A session's items and messages after the seq `after`, for as long as this connection lasts.
   * Views of one session share a subscription, so each may see events that it has had already.
   */
  subscribe(session: string, after: number, subscriber: (event: ChatEvent) => void): () => void {
    const chatSubscribers = this.chatSubscribers.get(session) ?? new Set();
    this.chatSubscribers.set(session, chatSubscribers.add(subscriber));
    this.link.send({ type: 'subscribe', session, after });
    return () => {
      chatSubscribers.delete(subscriber);
      if (!chatSubscribers.size && this.chatSubscribers.get(session) === chatSubscribers) {
        this.chatSubscribers.delete(session);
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

  /** Show sessions as they once were, until the server lists them. */
  recall(sessions: Session[]): void {
    if (!this.state.listed)
      this.update({ sessions: new Map(sessions.map(each => [each.id, each])) });
  }

  async clearHistory(session: string): Promise<void> {
    await this.rest.clearHistory(session);
    this.update({ erasures: this.state.erasures + 1 });
  }

  async refreshSpecs(): Promise<void> {
    const specs = await this.rest.specs().catch(() => this.state.specs);
    if (JSON.stringify(specs) !== JSON.stringify(this.state.specs)) this.update({ specs });
  }

  private receive(event: ListEvent | ChatEvent | SettingsEvent): void {
    switch (event.type) {
      case 'ready':
        this.handle('ready', { ...this.incoming, listed: true });
        this.incoming = undefined;
        for (const tell of this.awaitingConnection.splice(0)) tell();
        break;
      case 'session':
      case 'deleted':
      case 'request':
      case 'resolved':
        if (this.incoming) this.incoming = apply(this.incoming, event);
        else this.update(apply(this.state, event));
        break;
      case 'settings':
        this.update({ settingsError: event.error });
        break;
      case 'item':
      case 'delta':
      case 'message':
      case 'reset':
        for (const subscriber of [...(this.chatSubscribers.get(event.session) ?? [])])
          subscriber(event);
    }
  }

  private handle(happening: Happening, change?: Partial<Snapshot>): void {
    const [connection, ...effects] = step(this.state.connection, happening);
    for (const effect of effects) this.perform(effect);
    if (change || connection !== this.state.connection) this.update({ ...change, connection });
  }

  private perform(effect: Effect): void {
    clearTimeout(this.wait.timer);
    switch (effect) {
      case 'open':
        return this.link.open();
      case 'close':
        this.probing = undefined;
        return this.link.close();
      case 'probe': {
        // Only the latest counts: an older one may hang on a network that has gone.
        const probing = (this.probing = this.rest.probe());
        return void probing.then(({ finding, spawnUrl }) => {
          if (this.probing !== probing) return;
          this.handle(finding, spawnUrl === this.state.spawnUrl ? undefined : { spawnUrl });
        });
      }
      case 'wait': {
        const since = performance.now();
        const again = since - this.wait.since < 2 * MAX_WAIT_MS;
        const ms = Math.min(Math.max(again ? 2 * this.wait.ms : 0, FIRST_WAIT_MS), MAX_WAIT_MS);
        this.wait = { timer: window.setTimeout(() => this.resume(), ms), ms, since };
      }
    }
  }

  private update(change: Partial<Snapshot>): void {
    this.state = { ...this.state, ...change };
    for (const subscriber of [...this.subscribers]) subscriber();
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
