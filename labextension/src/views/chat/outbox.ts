/**
 * Messages that the server has not taken yet. Each is saved with its id before the first try, and
 * the server takes an id once, so trying again is always safe.
 */
import { newId, type ApiError, type Store } from '../../api';
import { conversationOf } from './conversation';
import { saved } from './saved';

const RETRY_MS = 3000;
// The message is not at fault: the network, the login or the server is.
const PASSING_TROUBLE = [0, 401, 403, 424, 502, 503, 504];

export interface Unsent {
  id: string;
  session: string;
  text: string;
  attachments: string[];
  /** Why the last try failed. */
  reason?: string;
  /** It is not tried again unless the person says so. */
  refused?: boolean;
}

const outboxes = new WeakMap<Store, Outbox>();

/** The first call also starts sending what an earlier page left. */
export function outboxOf(store: Store): Outbox {
  if (!outboxes.has(store)) outboxes.set(store, new Outbox(store));
  return outboxes.get(store)!;
}

export class Outbox {
  readonly unsent;
  /** The sessions that have a try under way, or one that has just failed. */
  private readonly busy = new Set<string>();

  constructor(private readonly store: Store) {
    this.unsent = saved<Unsent[]>(store, 'unsent', []);
    store.watch(() => this.flush());
    this.flush();
  }

  send(session: string, text: string, attachments: string[]): void {
    this.unsent.set([...this.unsent.value, { id: newId(), session, text, attachments }]);
    this.flush();
  }

  retry(id: string): void {
    this.amend(id, { reason: undefined, refused: false });
    this.flush();
  }

  remove(id: string): void {
    this.unsent.set(this.unsent.value.filter(message => message.id !== id));
  }

  private amend(id: string, change: Partial<Unsent>): void {
    this.unsent.set(
      this.unsent.value.map(each => (each.id === id ? { ...each, ...change } : each))
    );
  }

  private flush(): void {
    if (this.store.state.connection !== 'online') return;
    for (const message of this.unsent.value) {
      if (!message.refused && !this.busy.has(message.session)) void this.post(message);
    }
  }

  private async post({ id, session, text, attachments }: Unsent): Promise<void> {
    this.busy.add(session);
    try {
      await this.store.rest.send(session, { id, text, attachments });
      await conversationOf(this.store, session).refreshMessages();
      this.remove(id);
    } catch (error) {
      const { status, message } = error as ApiError;
      const refused = !PASSING_TROUBLE.includes(status);
      this.amend(id, { reason: message, refused });
      if (!refused) await new Promise(resolve => setTimeout(resolve, RETRY_MS));
    }
    this.busy.delete(session);
    this.flush();
  }
}
