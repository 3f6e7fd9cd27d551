/** Values that outlive the page, in the browser's own storage. All tabs see the same. */
import { useSyncExternalStore } from 'react';

import type { Store } from '../../api';

export class Saved<T> {
  value: T;
  private readonly watchers = new Set<() => void>();

  constructor(
    private readonly key: string,
    private readonly empty: T
  ) {
    this.value = this.read();
    window.addEventListener('storage', event => {
      if (event.key === key) this.show(this.read());
    });
  }

  watch = (watcher: () => void): (() => void) => {
    this.watchers.add(watcher);
    return () => void this.watchers.delete(watcher);
  };

  set(value: T): void {
    const json = JSON.stringify(value);
    try {
      if (json === JSON.stringify(this.empty)) localStorage.removeItem(this.key);
      else localStorage.setItem(this.key, json);
    } catch (error) {
      console.warn('This will not survive a reload:', error);
    }
    this.show(value);
  }

  private read(): T {
    try {
      return JSON.parse(localStorage.getItem(this.key) ?? 'null') ?? this.empty;
    } catch {
      return this.empty;
    }
  }

  private show(value: T): void {
    this.value = value;
    for (const watcher of this.watchers) watcher();
  }
}

const opened = new Map<string, Saved<unknown>>();

export function saved<T>(store: Store, name: string, empty: T): Saved<T> {
  // On a hub, one origin holds many servers.
  const key = `jupyter-agents:${store.rest.baseUrl}:${name}`;
  if (!opened.has(key)) opened.set(key, new Saved<unknown>(key, empty));
  return opened.get(key) as Saved<T>;
}

export function useSaved<T>(kept: Saved<T>): T {
  return useSyncExternalStore(kept.watch, () => kept.value);
}
