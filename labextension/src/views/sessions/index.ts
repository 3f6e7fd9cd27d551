export { needsCommand } from './AgentFields';
export { describe, describeTrouble, inOrder, lossOfStopping, tone, TROUBLES } from './describe';
export { LaunchForm } from './LaunchForm';
export { interrupted, resumeAll, ResumeAll, SessionNotices, Strip } from './notices';
export { SessionList } from './SessionList';
