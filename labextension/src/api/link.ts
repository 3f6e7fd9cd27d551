/** A websocket that comes back by itself, also when it dies without a word. */

const TICK_MS = 4000;
const PATIENCE_TICKS = 3;
const MAX_PATIENCE_TICKS = 24;
const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 5000;

export interface LinkListener<Event> {
  onOpen?(): void;
  onEvent(event: Event): void;
  onBytes?(bytes: Uint8Array): void;
  /** The socket was lost, or could not be opened. Another try follows, unless it is closed now. */
  onDown(): void;
}

export class Link<Event> {
  private socket?: WebSocket;
  private ticker?: number;
  private retry?: number;
  private retryMs = FIRST_RETRY_MS;
  private silentTicks = 0;
  private patience = PATIENCE_TICKS;
  private unsent = 0;

  constructor(
    private readonly url: string,
    private readonly listener: LinkListener<Event>
  ) {}

  /** Connect now, unless there is a socket already. */
  open(): void {
    if (this.socket) return;
    clearTimeout(this.retry);
    const socket = (this.socket = new WebSocket(this.url));
    socket.binaryType = 'arraybuffer';
    socket.onopen = () => this.listener.onOpen?.();
    socket.onmessage = ({ data }) => this.receive(data);
    socket.onclose = () => this.lose();
    this.silentTicks = 0;
    this.ticker = window.setInterval(() => this.tick(), TICK_MS);
  }

  close(): void {
    clearTimeout(this.retry);
    clearInterval(this.ticker);
    if (!this.socket) return;
    this.socket.onopen = this.socket.onmessage = this.socket.onclose = null;
    this.socket.close();
    this.socket = undefined;
  }

  /** Whether it went out. Nothing is kept for later: old keys must not reach a newer screen. */
  send(frame: object): boolean {
    if (this.socket?.readyState !== WebSocket.OPEN) return false;
    this.socket.send(frame instanceof Uint8Array ? frame : JSON.stringify(frame));
    return true;
  }

  private receive(data: string | ArrayBuffer): void {
    this.silentTicks = 0;
    if (typeof data !== 'string') return this.listener.onBytes?.(new Uint8Array(data));
    const event = JSON.parse(data);
    if (event.type !== 'pong') return this.listener.onEvent(event);
    // Only now has the socket shown that it lasts.
    this.retryMs = FIRST_RETRY_MS;
    this.patience = PATIENCE_TICKS;
  }

  // Counts ticks, not time, so that a throttled or sleeping page condemns no socket unasked.
  private tick(): void {
    const unsent = this.socket?.bufferedAmount ?? 0;
    if (unsent > 0 && unsent < this.unsent) this.silentTicks = 0;
    this.unsent = unsent;
    if (++this.silentTicks <= this.patience) {
      this.send({ type: 'ping' });
      return;
    }
    // A large frame on a slow link looks like silence. The next try gets longer.
    this.patience = Math.min(2 * this.patience, MAX_PATIENCE_TICKS);
    this.lose();
  }

  private lose(): void {
    this.close();
    this.retry = window.setTimeout(() => this.open(), this.retryMs);
    this.retryMs = Math.min(2 * this.retryMs, MAX_RETRY_MS);
    this.listener.onDown();
  }
}
