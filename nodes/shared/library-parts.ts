export { connect } from '../../lib/client/client';
export { Launches } from '../../lib/launch';
export { checkSettings } from '../../lib/launch/validate';
export { resourceSchema } from '../../lib/model/resource';
export { queueNameKey } from '../../lib/model/queue';
