import { CalendarDays } from "lucide-react";
import { useState } from "react";
import { PERIOD_EXPECTED, parsePeriod } from "../../contract/rules.js";
import type { Params } from "../address.js";
import { Button } from "../parts/button.js";
import { FormDialog } from "../parts/dialog.js";

type Props = { filter: Params; onChange: (change: Params) => void };

/** Narrows and sorts the library by the dates that items have been given. */
export function DateFilter({ filter, onChange }: Props) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button
        icon={CalendarDays}
        look="icon"
        label="Filter and sort by date"
        isPressed={Boolean(filter.date || filter.sort)}
        onPress={() => setOpen(true)}
      />
      {isOpen && <DateDialog filter={filter} onChange={onChange} onClose={() => setOpen(false)} />}
    </>
  );
}

function DateDialog({ filter, onChange, onClose }: Props & { onClose: () => void }) {
  const [error, setError] = useState<Error | null>(null);
  const apply = (fields: FormData) => {
    const date = String(fields.get("date")).trim();
    if (date && !parsePeriod(date)) return setError(new Error(PERIOD_EXPECTED));
    onClose();
    onChange({ date, sort: String(fields.get("sort")) });
  };

  return (
    <FormDialog title="By date" action="Show" state={{ isPending: false, error }} onSubmit={apply} onClose={onClose}>
      <p className="faint">An item has the date that you give it under Edit.</p>
      <label className="field">
        Dated
        <input name="date" defaultValue={filter.date ?? ""} placeholder="2024, March 2024 or 2023-11..2024-01-31" />
      </label>
      <label className="field">
        Order
        <select name="sort" defaultValue={filter.sort ?? ""}>
          <option value="">As usual</option>
          <option value="date">The latest date first</option>
          <option value="date-ascending">The earliest date first</option>
        </select>
      </label>
    </FormDialog>
  );
}
