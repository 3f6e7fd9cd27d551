/** The routes under api/agents/. */

import { blamesConnection, interpret, spawnUrlOf, type Finding } from './connection';
import type * as T from './types';

export interface Address {
  /** The server's base URL, with its trailing slash. */
  baseUrl: string;
  token?: string;
}

/** Who is logged in. They have no name where the login knows only one person. */
export interface Visitor {
  name: string;
  owner: boolean;
}

/** A refusal, in words for a person. Status 0 means that the server was not reached. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    /** Is there if the connection may be at fault, and resolves when it is next made. */
    readonly mended?: Promise<void>
  ) {
    super(message);
  }
}

export interface Probed {
  finding: Finding;
  /** The hub's page that starts the server, if a hub has said that it is stopped. */
  spawnUrl?: string;
}

export interface Transfer {
  signal?: AbortSignal;
  onProgress?: (fraction: number) => void;
  timeoutSeconds?: number;
}

// For the calls that hold up something else until they end.
const BOUNDED: Transfer = { timeoutSeconds: 30 };

const PROBE_MS = 10_000;

type Query = Record<string, string | number | undefined>;

export class Rest {
  readonly baseUrl: string;
  private readonly token?: string;

  /** `onDoubt` hears of each failure that the connection would explain, and gives its `mended`. */
  constructor(
    { baseUrl, token }: Address,
    private readonly onDoubt?: () => Promise<void>
  ) {
    this.baseUrl = new URL(baseUrl, location.href).href;
    this.token = token;
  }

  visitor = () => this.request<Visitor>('GET', '_/visitor');
  specs = () => this.request<T.Spec[]>('GET', 'specs');
  providers = () => this.request<T.Provider[]>('GET', '_/providers');
  farSpecs = (provider: string) => this.request<T.Spec[]>('GET', `_/specs${query({ provider })}`);
  session = (id: string) => this.request<T.Session>('GET', at(id));
  start = (start: T.Start) => this.request<T.Session>('POST', 'sessions', start);
  change = (id: string, change: T.Change) => this.request<T.Session>('PATCH', at(id), change);
  losses = (id: string, work = true) =>
    this.request<T.Losses>('GET', `_/${at(id, 'losses')}${query({ work: Number(work) })}`);
  /** `seen` discards the worktree's unsaved work, if that is still as it was seen. */
  deleteSession = (
    id: string,
    { seen, transcript }: { seen?: string; transcript?: boolean } = {}
  ) =>
    this.request<void>(
      'DELETE',
      at(id) + query({ discard: seen && 1, seen, transcript: transcript ? 1 : undefined })
    );
  /** A `%%agent` cell's outputs, by the bookmark that the cell keeps. */
  reply = <Output>(id: string, bookmark: Query) =>
    this.request<Output[]>('GET', `_/${at(id, 'reply')}${query(bookmark)}`, undefined, BOUNDED);
  stop = (id: string) => this.request<T.Session>('POST', at(id, 'stop'));
  resume = (id: string) => this.request<T.Session>('POST', at(id, 'resume'));
  interrupt = (id: string) => this.request<void>('POST', at(id, 'interrupt'));
  clearHistory = (id: string) => this.request<void>('POST', `_/${at(id, 'clear')}`);
  switchMode = (id: string, mode: T.Mode, force = false) =>
    this.request<T.Session>('POST', at(id, 'mode'), { mode, force });
  conversation = (id: string, span: { after?: number; before?: number; limit?: number } = {}) =>
    this.request<T.Page>('GET', at(id, 'conversation') + query(span));
  send = (id: string, message: { id: string; text: string; attachments?: string[] }) =>
    this.request<T.Message>('POST', at(id, 'messages'), message, BOUNDED);
  messages = (id: string) =>
    this.request<T.Message[]>('GET', at(id, 'messages'), undefined, BOUNDED);
  cancel = (id: string, message: string) =>
    this.request<void>('DELETE', at(id, 'messages', message));
  answer = (id: string, request: string, answer: T.Answer) =>
    this.request<void>('POST', at(id, 'requests', request), answer, BOUNDED);
  pastConversations = (agent: string, cwd?: string, provider?: string) =>
    this.request<T.PastConversation[]>('GET', `_/conversations${query({ agent, cwd, provider })}`);
  folders = (path?: string, provider?: string) =>
    this.request<T.Folder>('GET', `_/folders${query({ path, provider })}`);
  /** The ids of the sessions that work in a notebook, the most recently bound first. */
  bindings = (notebook: string) =>
    this.request<string[]>('GET', `_/bindings${query({ notebook })}`);
  figure = (id: string, figure: string) =>
    this.request<{ url: string }>('GET', `_/${at(id, 'figures', figure)}`);
  findFile = (id: string, path: string) =>
    this.request<{ path: string }>('GET', `_/${at(id, 'file')}${query({ path })}`);
  search = (q: string, limit?: number, signal?: AbortSignal) =>
    this.request<T.Hit[]>('GET', `search${query({ q, limit })}`, undefined, { signal });

  upload(id: string, file: File, transfer?: Transfer): Promise<{ id: string }> {
    const form = new FormData();
    form.append('file', file);
    return this.request('POST', at(id, 'attachments'), form, transfer);
  }

  /** Find out what stands between the page and its server. This does not count as activity. */
  async probe(): Promise<Probed> {
    const ask = (redirect: RequestRedirect) =>
      fetch(this.url('_/visitor'), {
        redirect,
        headers: this.credentials(),
        cache: 'no-store',
        signal: AbortSignal.timeout(PROBE_MS)
      }).catch(() => Response.error());
    const answer = await ask('manual');
    if (answer.type !== 'opaqueredirect') return { finding: interpret(answer.status, false) };
    const { status, url } = await ask('follow');
    const finding = interpret(status, true);
    return { finding, spawnUrl: finding === 'no-server' ? spawnUrlOf(url) : undefined };
  }

  /** `route` is relative to api/agents/. XMLHttpRequest, as fetch tells no upload's progress. */
  request<R>(method: string, route: string, body?: object, transfer: Transfer = {}): Promise<R> {
    return new Promise((resolve, reject) => {
      const call = new XMLHttpRequest();
      const url = this.url(route);
      call.open(method, url);
      call.responseType = 'json';
      call.timeout = (transfer.timeoutSeconds ?? 0) * 1000;
      for (const header of this.credentials()) call.setRequestHeader(...header);
      call.upload.onprogress = event => transfer.onProgress?.(event.loaded / event.total);
      call.onloadend = async () => {
        // A login page answers 200, but the call has then not been made.
        const diverted = call.status === 200 && new URL(call.responseURL).pathname !== url.pathname;
        let status = diverted ? 401 : call.status;
        if (status >= 200 && status < 300) return resolve(call.response);
        // A hub answers for a stopped server, and refuses that server's XSRF token as not its own.
        if (blamesLogin(status, call.response?.message)) {
          if ((await this.probe()).finding === 'no-server') status = 424;
        }
        const doubtful = blamesConnection(status) && !transfer.signal?.aborted;
        const message = explain(status, call.response?.message);
        reject(new ApiError(status, message, doubtful ? this.onDoubt?.() : undefined));
      };
      transfer.signal?.addEventListener('abort', () => call.abort());
      if (body === undefined || body instanceof FormData) {
        call.send(body);
      } else {
        call.setRequestHeader('Content-Type', 'application/json');
        call.send(JSON.stringify(body));
      }
    });
  }

  /** A socket on the page's own origin has the login cookie, so the token stays out of logs. */
  socketUrl(route: string): string {
    const url = this.url(route);
    if (this.token && url.origin !== location.origin) url.searchParams.set('token', this.token);
    return url.href.replace(/^http/, 'ws');
  }

  private credentials(): [string, string][] {
    const headers: [string, string][] = [];
    // JupyterHub checks this on GETs too.
    const xsrf = /(?:^|; )_xsrf=([^;]*)/.exec(document.cookie)?.[1];
    if (xsrf) headers.push(['X-XSRFToken', xsrf]);
    if (this.token) headers.push(['Authorization', `token ${this.token}`]);
    return headers;
  }

  private url(route: string): URL {
    return new URL(`api/agents/${route}`, this.baseUrl);
  }
}

export function at(id: string, ...rest: string[]): string {
  return ['sessions', id, ...rest].map(encodeURIComponent).join('/');
}

function query(values: Query): string {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return `?${new URLSearchParams(given.map(([name, value]) => [name, `${value}`]))}`;
}

function blamesLogin(status: number, message?: string): boolean {
  // The token against cross-site requests belongs to a login, and ends with it.
  return status === 401 || (status === 403 && /^(Forbidden)?$|xsrf/i.test(message ?? ''));
}

function explain(status: number, message?: string): string {
  if (status === 0) return 'The Jupyter server cannot be reached.';
  if (status === 424) return 'Your server has stopped.';
  if (blamesLogin(status, message)) return 'Your login has expired, or does not allow this.';
  return message || `The Jupyter server answered with status ${status}.`;
}
