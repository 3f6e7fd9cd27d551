/** The routes under api/agents/. */

import type * as T from './types';

export interface Address {
  /** The server's base URL, with its trailing slash. */
  baseUrl: string;
  token?: string;
}

/** A refusal, in words for a person. Status 0 means that the server was not reached. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string
  ) {
    super(message);
  }
}

export interface Transfer {
  signal?: AbortSignal;
  onProgress?: (fraction: number) => void;
  timeoutSeconds?: number;
}

// For the calls that hold up something else until they end.
const BOUNDED: Transfer = { timeoutSeconds: 30 };

type Query = Record<string, string | number | undefined>;

export class Rest {
  readonly baseUrl: string;
  private readonly token?: string;

  constructor({ baseUrl, token }: Address) {
    this.baseUrl = new URL(baseUrl, location.href).href;
    this.token = token;
  }

  specs = () => this.request<T.Spec[]>('GET', 'specs');
  providers = () => this.request<T.Provider[]>('GET', '_/providers');
  farSpecs = (provider: string) => this.request<T.Spec[]>('GET', `_/specs${query({ provider })}`);
  start = (start: T.Start) => this.request<T.Session>('POST', 'sessions', start);
  change = (id: string, change: T.Change) => this.request<T.Session>('PATCH', at(id), change);
  delete = (id: string, discard = false) =>
    this.request<void>('DELETE', at(id) + (discard ? '?discard=1' : ''));
  /** What discarding a session's worktree would lose, in words. */
  unsavedWork = async ({ id, worktree }: T.Session) =>
    worktree && (await this.request<{ work: string | null }>('GET', `_/${at(id, 'unsaved')}`)).work;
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
  bindings = (notebook: string) =>
    this.request<T.Bound[]>('GET', `_/bindings${query({ notebook })}`);
  bind = (id: string, notebook: string | null) =>
    this.request<void>('PUT', `_/${at(id, 'binding')}`, { notebook });
  figure = (id: string, figure: string) =>
    this.request<{ url: string }>('GET', `_/${at(id, 'figures', figure)}`);
  findFile = (id: string, path: string) =>
    this.request<{ path: string }>('GET', `_/${at(id, 'file')}${query({ path })}`);
  search = (q: string) => this.request<T.Hit[]>('GET', `_/search${query({ q })}`);

  upload(id: string, file: File, transfer?: Transfer): Promise<{ id: string }> {
    const form = new FormData();
    form.append('file', file);
    return this.request('POST', at(id, 'attachments'), form, transfer);
  }

  /** Jupyter's own status route: it needs a login, and does not count as activity. */
  probe = () => this.request<unknown>('GET', '../status', undefined, { timeoutSeconds: 10 });

  /** `route` is relative to api/agents/. XMLHttpRequest, as fetch tells no upload's progress. */
  request<R>(method: string, route: string, body?: object, transfer: Transfer = {}): Promise<R> {
    return new Promise((resolve, reject) => {
      const call = new XMLHttpRequest();
      call.open(method, this.url(route));
      call.responseType = 'json';
      call.timeout = (transfer.timeoutSeconds ?? 0) * 1000;
      // JupyterHub checks this on GETs too.
      const xsrf = /(?:^|; )_xsrf=([^;]*)/.exec(document.cookie)?.[1];
      if (xsrf) call.setRequestHeader('X-XSRFToken', xsrf);
      if (this.token) call.setRequestHeader('Authorization', `token ${this.token}`);
      call.upload.onprogress = event => transfer.onProgress?.(event.loaded / event.total);
      call.onloadend = () => {
        if (call.status >= 200 && call.status < 300) resolve(call.response);
        else reject(new ApiError(call.status, explain(call.status, call.response?.message)));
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

function explain(status: number, message?: string): string {
  if (status === 0) return 'The Jupyter server cannot be reached.';
  if (status === 403 && (!message || message === 'Forbidden')) {
    return 'Your login has expired, or does not allow this. Reload the page to log in again.';
  }
  return message || `The Jupyter server answered with status ${status}.`;
}
