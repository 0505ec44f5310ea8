package dev.timerwheel;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaPackage;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.timerwheel.internal.Classes;
import dev.timerwheel.internal.tx.OpenTransaction;
import dev.timerwheel.internal.tx.WatchedResource;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {

    private static final String API = "dev.timerwheel";
    private static final String WIRING = API + ".autoconfigure";
    private static final String INTERNAL = API + ".internal";
    private static final String WHEEL = INTERNAL + ".wheel";
    private static final String LOOP = INTERNAL + ".loop";
    private static final String TIMER = INTERNAL + ".timer";
    private static final String CALL = INTERNAL + ".call";
    private static final String CLIENT = INTERNAL + ".client";
    private static final String REACTOR = INTERNAL + ".reactor";

    /** What every feature may use. */
    private static final String[] SHARED = {API, INTERNAL, CALL, REACTOR, INTERNAL + ".limits", INTERNAL + ".context"};

    /** Each feature, with the other features that it is built on. */
    private static final Map<String, List<String>> FEATURES = Map.of(
            "tx", List.of(),
            "method", List.of("tx"),
            "cleanup", List.of("client"),
            "server", List.of(),
            "scheduling", List.of(),
            "durable", List.of("endpoint"),
            "observe", List.of(),
            "endpoint", List.of("observe"));

    private static final JavaClasses LIBRARY = new ClassFileImporter()
            .importUrl(TimerWheel.class.getProtectionDomain().getCodeSource().getLocation());

    private static final DescribedPredicate<JavaClass> FOREIGN = resideOutsideOfPackage(API + "..");
    private static final DescribedPredicate<JavaClass> LOOP_SNAPSHOT = resideInAPackage(LOOP)
            .and(describe("a snapshot", type -> type.getName().contains("Snapshot")));

    /** The API's interfaces, enums, exceptions and {@code Deadline}, which the floors below it implement, take and throw. */
    private static final DescribedPredicate<JavaClass> API_VALUE = resideInAPackage(API)
            .and(describe(
                    "a value type",
                    type -> type.getBaseComponentType().isInterface()
                            || type.getBaseComponentType().isEnum()
                            || type.isEquivalentTo(Deadline.class)
                            || type.isAssignableTo(Throwable.class)));

    @Test
    void everyClassIsOnAFloor() {
        classes()
                .should()
                .resideInAnyPackage(WHEEL, LOOP, TIMER, WIRING, CLIENT + "..", API + ".durable", API + ".http")
                .orShould()
                .resideInAnyPackage(SHARED)
                .orShould()
                .resideInAnyPackage(features(FEATURES.keySet().stream()))
                .check(LIBRARY);
    }

    @Test
    void wheelsNeedOnlyTheJdk() {
        mayUse(WHEEL, resideInAnyPackage(WHEEL, "java..", "org.jspecify.."));
    }

    @Test
    void wheelsKnowNeitherThreadsNorClocks() {
        noClasses()
                .that()
                .resideInAPackage(WHEEL)
                .should()
                .dependOnClassesThat(resideInAnyPackage("java.time..", "java.util.concurrent..")
                        .or(JavaClass.Predicates.belongToAnyOf(Thread.class, System.class)))
                .check(LIBRARY);
    }

    @Test
    void lowerFloorsLookOnlyDown() {
        mayUse(LOOP, FOREIGN.or(resideInAnyPackage(LOOP, WHEEL)));
        mayUse(CALL, FOREIGN.or(API_VALUE).or(resideInAnyPackage(CALL, LOOP, WHEEL)));
        mayUse(TIMER, FOREIGN.or(API_VALUE).or(resideInAnyPackage(TIMER, CALL, LOOP, WHEEL)));
        mayUse(API, FOREIGN.or(resideInAnyPackage(API, CALL, TIMER, LOOP, WHEEL)));
    }

    @Test
    void lowerFloorsNeedNoSpring() {
        noClasses()
                .that()
                .resideInAnyPackage(WHEEL, LOOP, TIMER, CALL, API)
                .should()
                .dependOnClassesThat()
                .resideInAPackage("org.springframework..")
                .check(LIBRARY);
    }

    @Test
    void sharedPackagesKnowNoFeature() {
        for (String shared : List.of(REACTOR, INTERNAL + ".limits", INTERNAL + ".context")) {
            mayUse(shared, FOREIGN.or(resideInAnyPackage(SHARED)));
        }
    }

    @Test
    void featuresUseWhatIsSharedAndWhatTheyAreBuiltOn() {
        FEATURES.forEach((feature, builtOn) -> mayUse(
                INTERNAL + "." + feature + "..",
                FOREIGN.or(resideInAnyPackage(SHARED))
                        .or(resideInAnyPackage(features(Stream.concat(Stream.of(feature), builtOn.stream()))))
                        .or(resideInAPackage(API + "." + feature))
                        .or(LOOP_SNAPSHOT)));
    }

    @Test
    void adaptersUseTheApiAndWhatAdaptersShare() {
        for (JavaPackage found : LIBRARY.getPackage(CLIENT).getSubpackages()) {
            String adapter = found.getName() + "..";
            mayUse(
                    adapter,
                    FOREIGN.or(resideInAnyPackage(adapter, API, CLIENT, REACTOR))
                            .or(JavaClass.Predicates.belongToAnyOf(
                                    Classes.class, OpenTransaction.class, WatchedResource.class)));
        }
    }

    @Test
    void internalPackagesFormNoCycle() {
        slices().matching(INTERNAL + ".(**)").should().beFreeOfCycles().check(LIBRARY);
    }

    private static String[] features(Stream<String> names) {
        return names.map(name -> INTERNAL + "." + name + "..").toArray(String[]::new);
    }

    private static void mayUse(String floor, DescribedPredicate<JavaClass> allowed) {
        classes()
                .that()
                .resideInAPackage(floor)
                .should()
                .onlyDependOnClassesThat(allowed)
                .allowEmptyShould(true)
                .check(LIBRARY);
    }
}
