/** Values that outlive the page, in the browser's own storage. All tabs see the same. */
import type { Store } from '../../api';
import { Watched } from './watched';

export class Saved<T> extends Watched<T> {
  constructor(
    private readonly key: string,
    private readonly empty: T
  ) {
    super(empty);
    this.value = this.read();
    window.addEventListener('storage', event => {
      if (event.key === key) super.set(this.read());
    });
  }

  override set(value: T): void {
    const json = JSON.stringify(value);
    try {
      if (json === JSON.stringify(this.empty)) localStorage.removeItem(this.key);
      else localStorage.setItem(this.key, json);
    } catch (error) {
      console.warn('This will not survive a reload:', error);
    }
    super.set(value);
  }

  clear(): void {
    this.set(this.empty);
  }

  private read(): T {
    try {
      return JSON.parse(localStorage.getItem(this.key) ?? 'null') ?? this.empty;
    } catch {
      return this.empty;
    }
  }
}

const opened = new Map<string, Saved<unknown>>();

export function saved<T>(store: Store, name: string, empty: T): Saved<T> {
  // On a hub, one origin holds many servers.
  const key = `jupyter-agents:${store.rest.baseUrl}:${name}`;
  if (!opened.has(key)) opened.set(key, new Saved<unknown>(key, empty));
  return opened.get(key) as Saved<T>;
}
