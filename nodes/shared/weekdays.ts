import type { INodeProperties } from 'n8n-workflow';

const NAMES = ['Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday', 'Sunday'];

export const weekdaysField: INodeProperties = {
	displayName: 'Weekdays',
	name: 'days',
	type: 'multiOptions',
	default: [1, 2, 3, 4, 5],
	options: NAMES.map((day, index) => ({ name: day, value: index + 1 })),
};
