import { Compass, Lock } from "lucide-react";
import { useEffect } from "react";
import { type AroundNavHandler, Link, Route, Router, Switch } from "wouter";
import { readParams, withParams } from "./address.js";
import { chosenOwner } from "./api/owner.js";
import { useServerQuery } from "./api/server.js";
import { FailuresPage } from "./failures/failures-page.js";
import { ImportsPage } from "./imports/imports-page.js";
import { ItemPage } from "./item/item-page.js";
import { LibraryPage } from "./library/library-page.js";
import { Empty, Pending } from "./parts/states.js";
import { AddPage } from "./saving/add-page.js";
import { SettingsPage } from "./settings/settings-page.js";
import { Shell } from "./shell/shell.js";

/** A link starts its page at the top. Going back is left to the browser, which restores the place. */
const fromTheTop: AroundNavHandler = (navigate, to, options) => {
  navigate(to, options);
  if (!options?.replace) scrollTo(0, 0);
};

const OperatorsPage = () => (
  <Empty icon={Lock} title="Settings are the operator's" level={1}>
    <p>To see them, sign in with the server's INTAKE_TOKEN.</p>
  </Empty>
);

const CannotSave = () => (
  <Empty icon={Lock} title="Your token is read-only" level={1}>
    <p>To save this, sign in with another.</p>
  </Empty>
);

export function App() {
  const server = useServerQuery();
  // A token with an owner has no choice, though it may have followed a link that made one.
  const hasStrayOwner = chosenOwner !== null && Boolean(server.data?.caller.owner);
  useEffect(() => {
    if (hasStrayOwner) location.replace(withParams(location.pathname, { ...readParams(location.search), owner: null }));
  }, [hasStrayOwner]);
  if (!server.data || hasStrayOwner) {
    return (
      <main>
        <Pending query={server} />
      </main>
    );
  }

  const { savesContent, caller } = server.data;
  return (
    <Router aroundNav={fromTheTop}>
      <Shell>
        <Switch>
          <Route path="/" component={LibraryPage} />
          <Route path="/items/:id" component={ItemPage} />
          <Route path="/failures" component={FailuresPage} />
          <Route path="/settings" component={caller.isOperator ? SettingsPage : OperatorsPage} />
          {savesContent && <Route path="/imports" component={ImportsPage} />}
          {savesContent && <Route path="/add" component={caller.readOnly ? CannotSave : AddPage} />}
          <Route>
            <Empty icon={Compass} title="There is no such page here" level={1}>
              <Link href="/" className="button">
                Go to the library
              </Link>
            </Empty>
          </Route>
        </Switch>
      </Shell>
    </Router>
  );
}
