export { needsCommand } from './AgentFields';
export { describe, inOrder, lossOfStopping, tone, TROUBLE } from './describe';
export { LaunchForm } from './LaunchForm';
export { interrupted, resumeAll, ResumeAll, SessionNotices, Strip } from './notices';
export { SessionList } from './SessionList';
