export * from './attention';
export type { Connection } from './connection';
export * from './link';
export * from './presence';
export * from './rest';
export * from './store';
export * from './types';
