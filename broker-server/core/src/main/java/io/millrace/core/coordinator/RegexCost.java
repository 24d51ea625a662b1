package io.millrace.core.coordinator;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Upper bounds on what RE2/J needs for a pattern or a part of one, read from its text before RE2/J sees it. The bounds
 * mean nothing for a pattern that is not valid, which RE2/J refuses before it expands anything.
 *
 * @param steps the size of the program, whose counted repeats are expanded. Time and heap grow with it
 * @param nesting the stack frames for parsing and compiling
 * @param branches the stack frames for matching: RE2/J recurses at each branch that it passes between two characters
 * @param length the characters and classes in the longest alternative, without expanding repeats
 */
record RegexCost(long steps, long nesting, long branches, long length) {
    /** Every bound stops here, so that nested repeats cannot overflow it. */
    private static final long CEILING = Integer.MAX_VALUE;

    private static final RegexCost NOTHING = new RegexCost(0, 0, 0, 0);
    private static final RegexCost CHARACTER = new RegexCost(1, 0, 0, 1);
    private static final RegexCost ANCHOR = new RegexCost(1, 0, 1, 1);

    /** A Unicode class such as {@code \pL} is a table of hundreds of ranges. */
    private static final int STEPS_PER_UNICODE_CLASS = 20;

    private static final int FRAMES_PER_GROUP = 4;

    /** RE2/J takes a repeat whose number has a leading zero as plain text. */
    private static final Pattern REPEAT = Pattern.compile("\\{(0|[1-9]\\d{0,8})(,(0|[1-9]\\d{0,8})?)?\\}");

    private static final Pattern FLAGS = Pattern.compile("\\(\\?[a-zA-Z-]*\\)");
    private static final Pattern GROUP_START = Pattern.compile("\\((\\?[a-zA-Z-]*:|\\?P?<\\w*>)?");
    private static final Pattern ESCAPE = Pattern.compile("(?s)\\\\([pPx]\\{[^}]*\\}|[pP].|x..|[0-7]{1,3}|.?)");
    private static final Pattern NAMED_CLASS = Pattern.compile("\\[:\\^?[a-z]+:\\]");

    RegexCost {
        steps = Math.min(steps, CEILING);
        nesting = Math.min(nesting, CEILING);
        branches = Math.min(branches, CEILING);
    }

    static RegexCost of(String regex) {
        return new Scanner(regex).scan();
    }

    private RegexCost then(RegexCost next) {
        return new RegexCost(
                steps + next.steps, Math.max(nesting, next.nesting), branches + next.branches, length + next.length);
    }

    /** RE2/J expands {@code x{1,3}} to {@code x(x(x)?)?}. After a plain character, only one of those branches is open. */
    private RegexCost repeated(long least, long most) {
        long copies = Math.max(1, Math.max(least, most));
        long optional = Math.max(1, most - least);
        return new RegexCost(
                copies * steps + optional,
                nesting + 1 + optional,
                branches == 0 ? 1 : copies * branches + optional,
                length);
    }

    /** The alternatives of one group, or of the whole pattern, as far as they have been read. */
    private static final class Alternatives {
        private RegexCost closed = NOTHING;
        private RegexCost open = NOTHING;

        /** The last element of the open alternative, to which a repeat applies. */
        private RegexCost last = NOTHING;

        private int bars;
        private long secondLongest;

        void add(RegexCost element) {
            open = open.then(last);
            last = element;
        }

        void closeAlternative() {
            add(NOTHING);
            secondLongest = Math.max(secondLongest, Math.min(closed.length, open.length));
            closed = new RegexCost(
                    closed.steps + open.steps + 1,
                    Math.max(closed.nesting, open.nesting),
                    Math.max(closed.branches, open.branches),
                    Math.max(closed.length, open.length));
            open = NOTHING;
        }

        /** RE2/J factors out what alternatives have in common, in two frames for each character or class. */
        RegexCost total() {
            closeAlternative();
            return new RegexCost(
                    closed.steps + 2,
                    closed.nesting + FRAMES_PER_GROUP + 2 * secondLongest,
                    closed.branches + bars + 2,
                    closed.length);
        }
    }

    /** Splits a pattern into elements as RE2/J's parser does. It keeps its own stack, since groups may nest deeply. */
    private static final class Scanner {
        private final String regex;
        private final Deque<Alternatives> enclosing = new ArrayDeque<>();
        private Alternatives group = new Alternatives();
        private int position;

        Scanner(String regex) {
            this.regex = regex;
        }

        RegexCost scan() {
            while (position < regex.length()) {
                switch (regex.charAt(position)) {
                    case '(' -> openGroup();
                    case '{' -> readCountedRepeat();
                    case '\\' -> readEscape();
                    default -> read(regex.charAt(position++));
                }
            }
            while (!enclosing.isEmpty()) {
                closeGroup();
            }
            return group.total();
        }

        private void read(char symbol) {
            switch (symbol) {
                case ')' -> closeGroup();
                case '|' -> {
                    group.closeAlternative();
                    group.bars++;
                }
                case '?', '*', '+' -> group.last = group.last.repeated(0, 1);
                case '^', '$' -> group.add(ANCHOR);
                case '[' -> readClass();
                default -> group.add(CHARACTER);
            }
        }

        private void openGroup() {
            if (take(FLAGS) == null) {
                take(GROUP_START);
                enclosing.push(group);
                group = new Alternatives();
            }
        }

        private void closeGroup() {
            if (!enclosing.isEmpty()) {
                RegexCost whole = group.total();
                group = enclosing.pop();
                group.add(whole);
            }
        }

        private void readCountedRepeat() {
            MatchResult repeat = take(REPEAT);
            if (repeat == null) {
                read(regex.charAt(position++));
                return;
            }
            long least = Long.parseLong(repeat.group(1));
            group.last = group.last.repeated(least, repeat.group(3) == null ? least : Long.parseLong(repeat.group(3)));
        }

        private void readEscape() {
            if (regex.startsWith("\\Q", position)) {
                int end = regex.indexOf("\\E", position);
                int textEnd = end < 0 ? regex.length() : end;
                for (int at = position + 2; at < textEnd; at++) {
                    group.add(CHARACTER);
                }
                position = textEnd + 2;
            } else {
                boolean isAnchor = position + 1 < regex.length() && "AzbB".indexOf(regex.charAt(position + 1)) >= 0;
                group.add(new RegexCost(1 + skipEscape(), 0, isAnchor ? 1 : 0, 1));
            }
        }

        /** A bracket that comes first in a class is a member of it, and so is any character that ends a range. */
        private void readClass() {
            long steps = 1;
            position += regex.startsWith("^", position) ? 1 : 0;
            for (int first = position;
                    position < regex.length() && (position == first || regex.charAt(position) != ']'); ) {
                if (take(NAMED_CLASS) == null) {
                    boolean isClass = regex.charAt(position) == '\\'
                            && position + 1 < regex.length()
                            && "dDsSwWpP".indexOf(regex.charAt(position + 1)) >= 0;
                    steps += skipMember();
                    if (!isClass && regex.startsWith("-", position) && !regex.startsWith("-]", position)) {
                        position++;
                        steps += skipMember();
                    }
                }
            }
            position++;
            group.add(new RegexCost(steps, 0, 0, 1));
        }

        private int skipMember() {
            if (regex.startsWith("\\", position)) {
                return skipEscape();
            }
            position += position < regex.length() ? Character.charCount(regex.codePointAt(position)) : 0;
            return 0;
        }

        /** Returns the steps that the escape takes beyond those of a character. */
        private int skipEscape() {
            boolean isUnicodeClass = regex.regionMatches(true, position, "\\p", 0, 2);
            take(ESCAPE);
            return isUnicodeClass ? STEPS_PER_UNICODE_CLASS : 0;
        }

        private @Nullable MatchResult take(Pattern token) {
            Matcher matcher = token.matcher(regex).region(position, regex.length());
            if (!matcher.lookingAt()) {
                return null;
            }
            position = matcher.end();
            return matcher;
        }
    }
}
