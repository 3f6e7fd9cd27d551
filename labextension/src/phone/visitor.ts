/** Whose page this is. What the browser has kept is shown to that person alone. */
import type { Store, Visitor } from '../api';
import { passesOf } from './pass';
import { HOME } from './route';

export interface Pass {
  visitor: Visitor;
  /** The cookies that change with the person, as they were. The holder's comes first. */
  cookies: [name: string, value: string][];
}

const PASSES = passesOf(HOME.href);
// The server writes this into the page. The copy that opens with no network lacks it.
const told = document.body.dataset.visitor;

export const openedOffline = !told;

/** The name of the person, if the login knows several and can be ended. */
export function whoCanLogOut(): string {
  const { visitor, has_logout } = JSON.parse(told || '{}');
  return has_logout ? visitor.name : '';
}

const cookie = (name: string) => RegExp(`(?:^|; )${name}=([^;]*)`).exec(document.cookie)?.[1] ?? '';
const isUnchanged = ([name, value]: [string, string]) => cookie(name) === value;

/** Null if there is no network, and reason to doubt that the last visitor still holds the phone. */
export async function findPass(): Promise<Pass | null> {
  if (told) {
    const { visitor, watch }: { visitor: Visitor; watch: string[] } = JSON.parse(told);
    return { visitor, cookies: watch.map(name => [name, cookie(name)]) };
  }
  const kept = await caches.match(HOME, { cacheName: PASSES });
  const pass: Pass | undefined = await kept?.json();
  // A cookie that the page could never read would not show a change.
  return pass?.cookies.every(each => each[1] && isUnchanged(each)) ? pass : null;
}

/** Keep the pass while the login lasts, and let the server decide afresh once that has changed. */
export function followLogin(store: Store, pass: Pass, hide: () => void): void {
  // Plain http has no caches, and no page without a network either.
  const keep = async () =>
    (await window.caches?.open(PASSES))?.put(HOME, new Response(JSON.stringify(pass)));
  function isStale(cookies: Pass['cookies']): boolean {
    if (cookies.every(isUnchanged)) return false;
    hide();
    location.reload();
    return true;
  }
  if (told) keep().catch(console.warn);
  store.onConnection('expired', () => void window.caches?.delete(PASSES));
  store.onConnection('online', () => isStale(pass.cookies) || keep().catch(console.warn));
  // After a mere logout, an open page stays as it is, and offers the login.
  const checkHolder = () => document.hidden || isStale(pass.cookies.slice(0, 1));
  document.addEventListener('visibilitychange', checkHolder);
  window.addEventListener('focus', checkHolder);
}
