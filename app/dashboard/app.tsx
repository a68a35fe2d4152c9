import { Compass } from "lucide-react";
import { type AroundNavHandler, Link, Route, Router, Switch } from "wouter";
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

export function App() {
  const server = useServerQuery();
  if (!server.data) {
    return (
      <main>
        <Pending query={server} />
      </main>
    );
  }

  const { savesContent } = server.data;
  return (
    <Router aroundNav={fromTheTop}>
      <Shell>
        <Switch>
          <Route path="/" component={LibraryPage} />
          <Route path="/items/:id" component={ItemPage} />
          <Route path="/failures" component={FailuresPage} />
          <Route path="/settings" component={SettingsPage} />
          {savesContent && <Route path="/imports" component={ImportsPage} />}
          {savesContent && <Route path="/add" component={AddPage} />}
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
