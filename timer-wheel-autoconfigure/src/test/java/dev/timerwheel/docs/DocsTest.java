package dev.timerwheel.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Keeps the manual true: its examples are compiled code, and its links lead somewhere. */
class DocsTest {

    private static final Path ROOT = Path.of(Files.isDirectory(Path.of("docs")) ? "." : "..");
    private static final Pattern EXAMPLE = Pattern.compile("```(?:java|kotlin)\\R(.*?)```", Pattern.DOTALL);
    private static final Pattern LOCAL_LINK = Pattern.compile("]\\((?!https?:)([^)]+)\\)");
    private static final Pattern HEADING = Pattern.compile("^#+ (.*)", Pattern.MULTILINE);

    private static final List<String> sources = new ArrayList<>();

    @BeforeAll
    static void readSources() throws IOException {
        for (String module : List.of("timer-wheel-autoconfigure", "sample-app")) {
            for (Path file : files(ROOT.resolve(module).resolve("src"), ".*\\.(java|kt)")) {
                sources.add(withoutLayout(Files.readString(file)));
            }
        }
    }

    static Stream<Path> pages() throws IOException {
        return Stream.concat(
                Stream.of(ROOT.resolve("README.md"), ROOT.resolve("CHANGELOG.md")),
                files(ROOT.resolve("docs"), ".*\\.md").stream());
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everyExampleIsPartOfACompiledSourceFile(Path page) throws IOException {
        assertThat(groups(EXAMPLE, page))
                .filteredOn(example -> sources.stream().noneMatch(source -> source.contains(withoutLayout(example))))
                .as("examples of %s that no source file holds", page.getFileName())
                .isEmpty();
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everyLinkLeadsToAFileAndItsHeading(Path page) throws IOException {
        assertThat(groups(LOCAL_LINK, page)).allSatisfy(link -> {
            String[] parts = link.split("#", 2);
            Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
            assertThat(target).exists();
            if (parts.length == 2) {
                assertThat(groups(HEADING, target)).map(DocsTest::anchor).contains(parts[1]);
            }
        });
    }

    /** Returns the anchor that GitHub gives a heading. */
    private static String anchor(String heading) {
        return heading.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").replace(' ', '-');
    }

    private static List<String> groups(Pattern pattern, Path page) throws IOException {
        return pattern.matcher(Files.readString(page))
                .results()
                .map(match -> match.group(1))
                .toList();
    }

    private static List<Path> files(Path folder, String name) throws IOException {
        try (Stream<Path> all = Files.walk(folder)) {
            return all.filter(file -> file.getFileName().toString().matches(name))
                    .sorted()
                    .toList();
        }
    }

    private static String withoutLayout(String code) {
        return code.lines().map(String::strip).filter(line -> !line.isEmpty()).collect(Collectors.joining("\n"));
    }
}
