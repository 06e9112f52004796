import type { VNode } from 'preact';
import { LIMITS } from '../../model/limits';
import type { GroupSettings } from '../../model/queue';
import { Check, TextField, type Form } from '../ui/fields';

interface Draft {
	parallel: string;
	fair: boolean;
	hasRate: boolean;
	count: string;
	seconds: string;
}

export function groupDraftOf(settings?: GroupSettings): Draft {
	const { parallel = 1, fair = false, rate = null } = settings ?? {};
	return {
		parallel: String(parallel),
		fair,
		hasRate: rate !== null,
		count: String(rate?.count ?? 60),
		seconds: String((rate?.periodMs ?? 60_000) / 1000),
	};
}

/** Only what was touched. */
export function groupChangesOf({ values, changed }: Form<Draft>): Partial<GroupSettings> {
	const rate = { count: Number(values.count), periodMs: Math.round(Number(values.seconds) * 1000) };
	return {
		...(changed('parallel') && { parallel: Number(values.parallel) }),
		...(changed('fair') && { fair: values.fair }),
		...(changed('hasRate', 'count', 'seconds') && { rate: values.hasRate ? rate : null }),
	};
}

export function GroupFields({ form: { values, initial, bind } }: { form: Form<Draft> }): VNode {
	return (
		<details open={initial.parallel !== '1' || initial.fair || initial.hasRate || undefined}>
			<summary>Share the work between groups</summary>
			<div class="stack">
				<TextField
					required
					type="number"
					label="At once for each group"
					min={1}
					max={LIMITS.groupParallel}
					hint="With 1, each resource waits until the one before it in its group is finished."
					{...bind('parallel')}
					name="groups.parallel"
				/>
				<Check asSwitch label="Groups take turns" {...bind('fair')} />
				<Check asSwitch label="Limit the rate of each group" {...bind('hasRate')} />
				{values.hasRate && (
					<div class="fields">
						<TextField
							required
							type="number"
							label="Most resources"
							min={1}
							max={LIMITS.groupRate}
							{...bind('count')}
							name="groups.rate.count"
						/>
						<TextField
							required
							type="number"
							label="In this many seconds"
							min={0}
							step="any"
							{...bind('seconds')}
							name="groups.rate.periodMs"
							unit={1000}
						/>
					</div>
				)}
			</div>
		</details>
	);
}
