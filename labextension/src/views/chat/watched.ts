import { useSyncExternalStore } from 'react';

/** A value that outlives the views that show it. */
export class Watched<T> {
  private readonly watchers = new Set<() => void>();

  constructor(public value: T) {}

  watch = (watcher: () => void): (() => void) => {
    this.watchers.add(watcher);
    return () => void this.watchers.delete(watcher);
  };

  set(value: T): void {
    this.value = value;
    for (const watcher of this.watchers) watcher();
  }
}

export function useWatched<T>(watched: Watched<T>): T {
  return useSyncExternalStore(watched.watch, () => watched.value);
}
