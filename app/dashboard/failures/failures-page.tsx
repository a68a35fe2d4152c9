import "./failures.css";
import { CircleCheck } from "lucide-react";
import { changeParams, useParams, withParams } from "../address.js";
import { get } from "../api/client.js";
import { useLive } from "../api/live.js";
import { useLastStats } from "../api/server.js";
import { Button } from "../parts/button.js";
import { Choices } from "../parts/choices.js";
import { Empty, Pending, useTitle } from "../parts/states.js";
import { serverNow } from "../words/clock.js";
import { counted } from "../words/numbers.js";
import { Chart, type Outcomes } from "./chart.js";
import { Holds } from "./holds.js";
import { BackgroundFailures, type Failures, Groups } from "./lists.js";
import { ALL_TIME, LAST_DAY, PERIODS, type Period, startOf } from "./periods.js";

async function readReport(period: Period, signal: AbortSignal) {
  const start = startOf(period, serverNow());
  const from = new Date(start).toISOString();
  const since = period === ALL_TIME ? undefined : from;
  const intervalSeconds = String(period.barMs / 1000);
  const [failures, { intervals }] = await Promise.all([
    get<Failures>(withParams("/api/failures", { since }), signal),
    get<Outcomes>(withParams("/api/outcomes", { since: from, intervalSeconds }), signal),
  ]);
  return { ...failures, since, chart: { intervals, start, period } };
}

const choose = (period: string) => changeParams({ period });

export function FailuresPage() {
  useTitle("Failures");
  const chosen = useParams().period;
  const period = PERIODS.find(({ value }) => value === chosen) ?? LAST_DAY;
  const query = useLive(["failures", period.value], (signal) => readReport(period, signal), {
    everyMs: 2000,
    keepsPrevious: true,
  });
  const report = query.data;
  const failedInAll = useLastStats()?.unresolved ?? 0;
  const failedHere = report?.groups.reduce((sum, { count, background }) => sum + count - background, 0) ?? 0;
  const mayHaveOlder = report?.since !== undefined && failedInAll > failedHere;

  return (
    <div className="page">
      <div className="row apart">
        <h1>Failures</h1>
        <Choices label="Period" options={PERIODS} chosen={period.value} onChoose={choose} />
      </div>
      <Holds />
      {report ? (
        <>
          <Chart {...report.chart} unresolved={failedInAll} />
          {report.groups.length > 0 ? (
            <Groups groups={report.groups} />
          ) : (
            <div className="panel">
              <Empty icon={CircleCheck} title="Nothing is failing">
                <p>No failure {report.since ? "from this period " : ""}is waiting for a retry.</p>
              </Empty>
            </div>
          )}
          {mayHaveOlder && (
            <p className="row faint">
              The library has {counted(failedInAll, "failed item")} to look at in all.
              <Button look="small" onPress={() => choose(ALL_TIME.value)}>
                Show all time
              </Button>
            </p>
          )}
          {report.background.length > 0 && <BackgroundFailures failures={report.background} />}
        </>
      ) : (
        <Pending query={query} />
      )}
    </div>
  );
}
