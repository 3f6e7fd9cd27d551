/** Shows notifications, opens the page when there is no network, and sends what it has left. */
import { passesOf } from '../pass';
import { sendUnsent } from './unsent';

declare const self: ServiceWorkerGlobalScope;
/** From the build: the files of the first load. Their names change with their content. */
declare const FILES: string[];
/** From the build: the files of the views that are fetched on first use. */
declare const VIEWS: string[];
/** Those of the launch form, the one such view that is of use with no server. */
declare const FORM: string[];

interface Push {
  kind: string;
  session: string | null;
  title: string;
  body: string;
  /** How many sessions need the person. */
  waiting?: number | null;
}

const OFFLINE_SHELL = 'offline.html';
const PATIENCE_MS = 10_000;

const { registration } = self;
// On a hub, one origin holds many servers.
const CACHE_PREFIX = `${registration.scope} `;
const CACHE = CACHE_PREFIX + FILES.join(' ');
const inScope = (name: string) => new URL(name, registration.scope).href;

self.addEventListener('install', event => {
  void self.skipWaiting();
  event.waitUntil(install());
});

self.addEventListener('activate', event => event.waitUntil(takeOver()));

self.addEventListener('fetch', event => {
  const { request } = event;
  if (request.mode === 'navigate') {
    event.respondWith(openPage(event));
  } else if ([...FILES, ...VIEWS].some(name => inScope(name) === request.url)) {
    event.respondWith(cached(request.url).then(kept => kept ?? fetch(request)));
  }
});

// No `waitUntil`: the next version cannot take over while an event lasts, and a download can hang.
self.addEventListener('message', () => void keepViews());

self.addEventListener('sync', event => (event as ExtendableEvent).waitUntil(sync()));

self.addEventListener('push', event => event.waitUntil(notify(event.data!.json())));

self.addEventListener('notificationclick', event => {
  event.notification.close();
  event.waitUntil(show(event.notification.data.session));
});

async function notify({ kind, session, title, body, waiting }: Push): Promise<void> {
  const resolved = kind === 'resolved';
  // A session's newest notification replaces its older one, and buzzes all the same.
  const tag = session ?? kind;
  const options = {
    body,
    data: { session, kind },
    tag,
    renotify: !resolved,
    silent: resolved || null,
    icon: 'icon-192.png',
    badge: 'badge.png'
  };
  // Browsers end a subscription whose pushes show nothing, so even this one is shown first.
  await registration.showNotification(title, options);
  if (resolved) for (const shown of await registration.getNotifications({ tag })) shown.close();
  if (typeof waiting === 'number') await navigator.setAppBadge?.(waiting);
}

async function sync(): Promise<void> {
  const pages = await self.clients.matchAll({ type: 'window' });
  // A page that is in view sends for itself, and files would go up twice.
  if (!pages.some(page => page.visibilityState === 'visible')) await sendUnsent();
}

async function install(): Promise<void> {
  const pages = await self.clients.matchAll({ includeUncontrolled: true });
  // The list's first load has room for the form. A session's has not, so there it waits for a tap.
  const atList = pages.some(({ url }) => url.split('?')[0] === registration.scope);
  await keep([OFFLINE_SHELL, ...FILES, ...(atList ? FORM : [])]);
}

async function takeOver(): Promise<void> {
  // The browser then makes the request itself, and a hub takes it for the navigation that it is.
  await registration.navigationPreload.enable();
  for (const name of await caches.keys()) {
    // A still newer version is filling one of these, and will tidy up in its turn.
    if (registration.installing || registration.waiting) break;
    if (name.startsWith(CACHE_PREFIX) && name !== CACHE) await caches.delete(name);
  }
  await self.clients.claim();
}

async function keep(names: string[]): Promise<void> {
  const cache = await caches.open(CACHE);
  // With its server stopped, a hub redirects to a login page, which must not be kept as a script.
  await cache.addAll(names.map(name => new Request(name, { redirect: 'error' })));
}

async function keepViews(): Promise<void> {
  await Promise.allSettled(VIEWS.map(async name => (await cached(name)) ?? keep([name])));
}

/** The network comes first, since the way to the login and to a stopped server is through it. */
async function openPage(event: FetchEvent): Promise<Response> {
  const asked: Promise<Response> = event.preloadResponse.then(got => got ?? fetch(event.request));
  const late = new Promise<undefined>(resolve => setTimeout(resolve, PATIENCE_MS));
  const answer = await Promise.race([asked.catch(() => undefined), late]);
  // Firefox gives a failed preload as a response of the type `error`. A proxy's error page will not
  // do either: it has no way out, and an app on the Home Screen has no reload button.
  if (!answer || answer.type === 'error' || answer.status >= 500) {
    return (await cached(OFFLINE_SHELL)) ?? asked;
  }
  // This leads to a login, or is a refusal. The page gets a new pass once it has been let in.
  if (answer.type === 'opaqueredirect' || [401, 403].includes(answer.status)) {
    await caches.delete(passesOf(registration.scope));
  }
  return answer;
}

function cached(name: string): Promise<Response | undefined> {
  return caches.match(inScope(name), { cacheName: CACHE, ignoreVary: true });
}

async function show(session: string | null): Promise<void> {
  const windows = await self.clients.matchAll({ type: 'window' });
  const page = windows.find(({ url }) => url.startsWith(registration.scope));
  if (page) {
    page.postMessage({ session });
    await page.focus();
  } else {
    await self.clients.openWindow(inScope(encodeURIComponent(session ?? '')));
  }
}
