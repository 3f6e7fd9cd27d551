/** Shows notifications, and opens the page when there is no network. It holds nothing private. */
export {};

declare const self: ServiceWorkerGlobalScope;
/** From the build: the files of the first load. Their names change with their content. */
declare const FILES: string[];

const OFFLINE_SHELL = 'offline.html';
const PATIENCE_MS = 10_000;

const { registration } = self;
// On a hub, one origin holds many servers.
const CACHE_PREFIX = `${registration.scope} `;
const CACHE = CACHE_PREFIX + FILES.join(' ');
const inScope = (name: string) => new URL(name, registration.scope).href;

self.addEventListener('install', event => {
  void self.skipWaiting();
  event.waitUntil(caches.open(CACHE).then(cache => cache.addAll([OFFLINE_SHELL, ...FILES])));
});

self.addEventListener('activate', event => event.waitUntil(takeOver()));

self.addEventListener('fetch', event => {
  const { request } = event;
  if (request.mode === 'navigate') {
    event.respondWith(openPage(event));
  } else if (FILES.some(name => inScope(name) === request.url)) {
    event.respondWith(cached(request.url).then(kept => kept ?? fetch(request)));
  }
});

self.addEventListener('push', event => {
  const { title, body, session, kind } = event.data!.json();
  const options = {
    body,
    data: { session },
    // A session's newest notification replaces its older one, and buzzes all the same.
    tag: session ?? kind,
    renotify: true,
    icon: 'icon-192.png',
    badge: 'badge.png'
  };
  event.waitUntil(registration.showNotification(title, options));
});

self.addEventListener('notificationclick', event => {
  event.notification.close();
  event.waitUntil(show(event.notification.data.session));
});

async function takeOver(): Promise<void> {
  // The browser then makes the request itself, and a hub takes it for the navigation that it is.
  await registration.navigationPreload.enable();
  for (const name of await caches.keys()) {
    if (name.startsWith(CACHE_PREFIX) && name !== CACHE) await caches.delete(name);
  }
  await self.clients.claim();
}

/** The network comes first, since the way to the login and to a stopped server is through it. */
async function openPage(event: FetchEvent): Promise<Response> {
  const asked: Promise<Response> = event.preloadResponse.then(got => got ?? fetch(event.request));
  const late = new Promise<undefined>(resolve => setTimeout(resolve, PATIENCE_MS));
  const answer = await Promise.race([asked.catch(() => undefined), late]);
  return answer ?? (await cached(OFFLINE_SHELL)) ?? asked;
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
