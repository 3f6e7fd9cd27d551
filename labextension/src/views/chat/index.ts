export { ChatView } from './ChatView';
export { Markdown } from './Markdown';
export { Requests } from './Requests';
