/** Where on the page a person is. It is all in the address, so Back and a reload just work. */
import { useMemo, useSyncExternalStore } from 'react';

/** {base_url}agents/ */
export const HOME = new URL('.', location.href);
export const SERVER = { baseUrl: new URL('..', HOME).href };

export interface Route {
  session?: string;
  /** Of a session: `terminal` or `changes`. Otherwise: `inbox`, `new`, `search` or `notifications`. */
  view?: string;
  /** The index of an item to open at. */
  item?: string;
  words?: string;
}

export function useRoute(): Route {
  const address = useSyncExternalStore(watch, () => location.href);
  return useMemo(() => routeOf(address), [address]);
}

export function go(route: Route): void {
  const address = addressOf(route);
  // Back would otherwise lead to the same screen.
  if (address.href === location.href) return;
  history.pushState({ nested: true }, '', address);
  announce();
}

export function replace(route: Route): void {
  history.replaceState(history.state, '', addressOf(route));
  announce();
}

/** For a notification's tap. A session's chat and terminal are one screen, which Back leaves. */
export function bringUp(session?: string): void {
  const present = routeOf(location.href);
  if (present.session === session && present.view !== 'changes') replace({ session });
  else go({ session });
}

/** A page that a link or a notification opened has nothing of ours behind it. */
export function goBack(): void {
  if (history.state?.nested) history.back();
  else replace({});
}

export function tidyAddress(): void {
  const address = new URL(location.href);
  // A hub counts its redirects here. Kept from one start to the next, they would look like a loop.
  address.searchParams.delete('redirects');
  // With this, the server would not ask the hub again who is logged in.
  address.searchParams.delete('asked');
  // Jupyter has made a cookie of it by now, and an address gets shared and bookmarked.
  address.searchParams.delete('token');
  history.replaceState(history.state, '', address);
}

function routeOf(address: string): Route {
  const { pathname, searchParams } = new URL(address);
  return { ...Object.fromEntries(searchParams), session: pathname.slice(HOME.pathname.length) };
}

function addressOf({ session = '', ...rest }: Route): URL {
  const address = new URL(encodeURIComponent(session), HOME);
  for (const [name, value] of Object.entries(rest)) {
    if (value) address.searchParams.set(name, value);
  }
  return address;
}

function announce(): void {
  window.dispatchEvent(new Event('popstate'));
}

function watch(watcher: () => void): () => void {
  window.addEventListener('popstate', watcher);
  return () => window.removeEventListener('popstate', watcher);
}
