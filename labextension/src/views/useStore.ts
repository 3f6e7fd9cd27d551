import { useSyncExternalStore } from 'react';

import type { Snapshot, Store } from '../api';

/** A part of the store's state. `pick` must give what is there, not a new object. */
export function useStore<T>(store: Store, pick: (state: Snapshot) => T): T {
  return useSyncExternalStore(store.watch, () => pick(store.state));
}
