import React, { useEffect, useState, type ComponentType } from 'react';

import type { Store } from '../../api';
import { useStore } from '../useStore';
import type { ChangesProps } from './ChangesView';

/** What has changed in a session's folder. It fills its parent, and is fetched on first use. */
export function ChangesView({ store, sessionId }: { store: Store; sessionId: string }) {
  const session = useStore(store, state => state.sessions.get(sessionId));
  const [{ View, failed }, setLoaded] = useState<{
    View?: ComponentType<ChangesProps>;
    failed?: boolean;
  }>({});
  useEffect(() => {
    import('./ChangesView').then(
      module => setLoaded({ View: module.ChangesView }),
      () => setLoaded({ failed: true })
    );
  }, []);
  if (View && session) return <View key={sessionId} store={store} session={session} />;
  return (
    <p className="ja-faint">{failed ? 'This could not be loaded. Reload the page.' : 'Loading…'}</p>
  );
}
