import { MAX_ATTACHMENT_BYTES, newId, type Store } from '../../api';
import { conversationOf, type Conversation } from './conversation';
import { draftOf } from './draft';
import { useWatched, Watched } from './watched';

export interface Upload {
  key: string;
  file: File;
  progress: number;
  error?: string;
  control: AbortController;
}

export interface Uploads {
  /** Under way, or failed. One that succeeds moves to the draft. */
  list: Upload[];
  add(files: Iterable<File>): void;
  drop(upload: Upload): void;
}

// An upload goes on while another view is shown.
const lists = new WeakMap<Conversation, Watched<Upload[]>>();

export function useUploads(store: Store, sessionId: string): Uploads {
  const conversation = conversationOf(store, sessionId);
  const list = lists.get(conversation) ?? new Watched<Upload[]>([]);
  lists.set(conversation, list);
  const forget = (key: string) => list.set(list.value.filter(each => each.key !== key));

  async function start(file: File): Promise<void> {
    const key = newId();
    const control = new AbortController();
    const amend = (change: Partial<Upload>) =>
      list.set(list.value.map(each => (each.key === key ? { ...each, ...change } : each)));
    list.set([...list.value, { key, file, control, progress: 0 }]);
    if (file.size > MAX_ATTACHMENT_BYTES) {
      return amend({ error: `An attachment may hold ${MAX_ATTACHMENT_BYTES >> 20} MB at most.` });
    }
    try {
      const { id } = await store.rest.upload(sessionId, file, {
        signal: control.signal,
        onProgress: progress => amend({ progress })
      });
      const draft = draftOf(store, sessionId);
      draft.set({ ...draft.value, files: [...draft.value.files, { id, name: file.name }] });
      forget(key);
    } catch (error) {
      amend({ error: (error as Error).message });
    }
  }

  return {
    list: useWatched(list),
    add: files => [...files].forEach(file => void start(file)),
    drop: ({ key, control }) => {
      control.abort();
      forget(key);
    }
  };
}
