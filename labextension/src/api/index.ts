export * from './attention';
export * from './link';
export * from './presence';
export * from './rest';
export * from './store';
export * from './types';
