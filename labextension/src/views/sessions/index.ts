export { describe, inOrder, tone, TROUBLE } from './describe';
export { LaunchForm, needsCommand } from './LaunchForm';
export { interrupted, resumeAll, ResumeAll, SessionNotices, Strip } from './notices';
export { SessionList } from './SessionList';
