import "./tags.css";
import { useRef, useState } from "react";
import { effectOf, isAmong, isStateTag, tagKey } from "../../contract/rules.js";
import { splitTags } from "../words/tags.js";
import { useMatchingTags } from "./use-tags.js";

const SUGGESTIONS = 8;

/** Gives a form one `tags` value a tag, and offers the library's tags for the one that is being typed. */
export function TagsField({ label, initial = [] }: { label: string; initial?: string[] }) {
  const input = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState(initial.join(", "));
  const [known, setKnown] = useState(initial);
  const tags = splitTags(typed, known);
  const last = typed === initial.join(", ") ? "" : (/[^,，、]*$/.exec(typed)?.[0] ?? "");
  const part = last.trim();
  const isTyped = isAmong(tags);
  const { data } = useMatchingTags(part, SUGGESTIONS * 2).query;
  const suggestions = data?.tags.filter(({ tag }) => !isTyped(tag) && tagKey(tag).includes(tagKey(part))) ?? [];

  function complete(tag: string): void {
    const before = typed.slice(0, typed.length - last.length).replace(/[,，、\s]+$/, "");
    setTyped(`${before && `${before}, `}${tag}, `);
    setKnown([...known, tag]);
    input.current?.focus();
  }

  return (
    <div className="section">
      <label className="field">
        {label}
        <input
          ref={input}
          value={typed}
          placeholder="Separated by commas"
          autoCapitalize="none"
          autoComplete="off"
          onChange={({ target }) => setTyped(target.value)}
        />
      </label>
      {[...new Set(tags)].map((tag) => (
        <input key={tag} type="hidden" name="tags" value={tag} />
      ))}
      <StateTagsNote tags={tags} />
      <fieldset className="tags suggestions" aria-label="Suggestions">
        {suggestions.slice(0, SUGGESTIONS).map(({ tag }) => (
          <button key={tag} type="button" className="tag" onClick={() => complete(tag)}>
            {tag}
          </button>
        ))}
      </fieldset>
    </div>
  );
}

/** Says what the tags of the star and the archive do, to someone who may mean only the word. */
function StateTagsNote({ tags }: { tags: string[] }) {
  const effects = tags.filter(isStateTag).map((tag) => `The tag “${tag}” ${effectOf(tag)} an item.`);
  return (
    effects.length > 0 && (
      <p className="faint" role="status">
        {effects.join(" ")}
      </p>
    )
  );
}
