/** Plain ASCII with no markup, because the same text goes into pages and PDFs. */
export type Article = { title: string; paragraphs: string[] };

export const ARTICLES = {
  sourdough: {
    title: "What a sourdough starter wants",
    paragraphs: [
      "A sourdough starter is a small farm of yeast and bacteria that lives on flour and water. The yeast makes the gas that lifts the bread, and the bacteria make the acid that gives it flavour and keeps mould away.",
      "Warmth matters more than any recipe. A starter that doubles in four hours in July may need twelve in January, so bakers learn to watch the dough and to ignore the clock. When the dome of bubbles begins to sink, it is hungry again.",
      "A neglected starter is rarely dead. Pour off the grey liquid, keep a spoonful, and feed it fresh flour twice a day. Within a week it will raise bread as well as it ever did.",
    ],
  },
  swifts: {
    title: "Ten months without landing",
    paragraphs: [
      "When young swifts drop from the nest in late July, they may not touch anything solid until the next summer. Swifts feed on the wing, drink by skimming ponds, and gather feathers for their nests out of the air.",
      "At dusk the flocks climb until they are lost from sight, and at dawn they climb again. Nobody has watched a swift sleep, but those long glides back down are the likeliest time for it.",
      "What swifts lack is holes. They nest under loose tiles and in old walls, and every mended roof turns a pair away. A hollow brick, set high in a new wall, gives them a nest for the life of the house.",
    ],
  },
  walls: {
    title: "A wall with no mortar",
    paragraphs: [
      "A dry stone wall is really two walls that lean together, with small stones packed between them. Long stones run through both faces to tie them, and a row of heavy copes holds the top down.",
      "The rule of the craft is one stone on two, and two on one. Each stone goes in with its length pointing into the wall, which looks wasteful and is the reason that the wall stands for a century.",
      "Because nothing is glued, the wall can settle with the frost and let the rain run through. When a stretch does fall, all that is needed to mend it is lying on the grass.",
    ],
  },
  maps: {
    title: "How to read a hill from a map",
    paragraphs: [
      "A contour is the shoreline that a hill would have if the sea rose to that height. Where contours crowd together the slope is steep, and where they drift apart the walking is easy.",
      "Valleys and ridges both bend the contours into a V, and beginners mix them up. Look for a stream: in a valley the V points uphill, towards the place where the water comes from.",
      "Allow an hour for every five kilometres on the map, and a minute more for every ten metres of climb. In fog, trust the contours before the paths, since paths move and hills do not.",
    ],
  },
  moss: {
    title: "The forest on a garden wall",
    paragraphs: [
      "Moss has no roots. It drinks through leaves that are one cell thick, which is why it can live on slate, bark and brick, where no other green plant finds a footing.",
      "In a drought the moss dries to a brown crust and simply waits. Minutes after the first rain its leaves unfold, and within hours it is making sugar from sunlight again.",
      "Under a hand lens, a cushion of moss turns out to be a forest, with a canopy, a damp floor and its own wildlife. Mites graze there, and water bears wade from one leaf to the next.",
    ],
  },
  ink: {
    title: "Ink from oak trees",
    paragraphs: [
      "For a thousand years, most of Europe wrote with ink made from oak galls. A wasp lays an egg in a bud, and the oak grows a hard ball around it that is full of tannin.",
      "Crush the galls, soak them in rain water, and add iron salts and a little gum. The ink goes onto the page as a pale grey, and darkens over the next day as the iron meets the air.",
      "It cannot be washed off, which made it the ink of treaties and wills. It is also slightly acid, and in some old manuscripts the letters have eaten through the paper and left it like lace.",
    ],
  },
  lighthouse: {
    title: "The last lighthouse keepers",
    paragraphs: [
      "Every lighthouse has its own rhythm of flashes, so that a sailor with a watch and a chart can tell one from another. For two centuries, keeping that rhythm true was the work of the keepers.",
      "The great lens floated on a bath of mercury and was turned by clockwork, which had to be wound through the night. By day the keepers polished the glass and drew the curtains, lest the sun start a fire through the lens.",
      "The lamps now change their own bulbs and report their faults by radio. Someone ashore still listens for the lighthouse that says nothing, because a dead lamp cannot call for help.",
    ],
  },
  trains: {
    title: "The return of the night train",
    paragraphs: [
      "A night train turns a journey into a bedroom. You board after dinner in the middle of one city, and raise the blind on the suburbs of another, with no day lost in between.",
      "Cheap flights nearly ended the sleeper. A berth can be sold only once a day, the carriages stand idle from morning to evening, and the night is when railways like to mend their track.",
      "Yet the routes are opening again, and in summer the berths sell out for weeks. The trouble now is finding carriages, since for thirty years almost nobody built a train with beds.",
    ],
  },
  tides: {
    title: "Why there are two tides a day",
    paragraphs: [
      "The moon pulls hardest on the ocean that faces it, less on the earth beneath, and least on the ocean at the far side. So the water is stretched both ways, and most coasts get two tides a day.",
      "The moon moves on while the earth turns, and each day the tide comes about fifty minutes later. At new and full moon the sun pulls along the same line, and we get the great spring tides.",
      "The coast decides the rest. In a bay of just the right length the tide sloshes like water in a bath and may rise fifteen metres, while in a closed sea it hardly wets the rocks.",
    ],
  },
} satisfies Record<string, Article>;
