package dev.timerwheel.internal.call;

import static dev.timerwheel.internal.call.SimulatedService.HANGS;
import static dev.timerwheel.internal.call.SimulatedService.PLENTY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.internal.call.SimulatedService.Route;
import dev.timerwheel.internal.call.SimulatedService.Work;
import java.util.Arrays;
import java.util.Random;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each promise holds for the worst of many seeds. Unless a test says otherwise, there is room for 50 calls a second. */
class AdmissionTest {

    private static final int SEEDS = Integer.getInteger("overload.seeds", 12);

    enum Bottleneck {
        THREADS,
        POOL,
        POOL_ON_VIRTUAL_THREADS,
        ANOTHER_SERVICE
    }

    @ParameterizedTest
    @CsvSource({
        "THREADS,2,.95",
        "THREADS,5,.95",
        "POOL,1.2,.9",
        "POOL,2,.95",
        "POOL,5,.95",
        "POOL,20,.95",
        "POOL_ON_VIRTUAL_THREADS,2,.95",
        "POOL_ON_VIRTUAL_THREADS,5,.95",
        "ANOTHER_SERVICE,2,.9",
        "ANOTHER_SERVICE,5,.8"
    })
    void answersNearlyAllThatItCan(Bottleneck bottleneck, double load, double least) {
        holds(
                bottleneck + " " + load,
                least,
                trial -> trial.behind(bottleneck)
                                .offered(time -> time < 5 ? 30 : 50 * load)
                                .run(40, true)
                                .goodput(10, 40)
                        / 50);
    }

    @Test
    void limitAloneAnswersLittle() {
        holds(
                "limit alone",
                0.7,
                trial -> 1
                        - trial.behind(Bottleneck.POOL)
                                        .offered(time -> 150)
                                        .run(20, false)
                                        .goodput(5, 20)
                                / 50);
    }

    @ParameterizedTest
    @CsvSource({"1,.2,.8", "2,.2,.85", "2,.02,.9", "50,.05,.95", "35,.7,.8", "20,.45,.9"})
    void worksForServicesOfAnySize(int pool, double seconds, double least) {
        double capacity = pool / seconds;
        holds(
                "size " + pool + " " + seconds,
                least,
                trial -> trial.route(PLENTY)
                                .pool(time -> pool)
                                .work((time, random) -> vary(seconds, 0.05, random))
                                .offered(time -> 2 * capacity)
                                .run(capacity > 500 ? 15 : 40, true)
                                .goodput(10, capacity > 500 ? 15 : 40)
                        / capacity);
    }

    @ParameterizedTest
    @EnumSource
    void survivesCallersThatRetryTwiceAtOnce(Bottleneck bottleneck) {
        holds(
                "retries " + bottleneck,
                0.85,
                trial -> trial.behind(bottleneck)
                                .offered(time -> 100)
                                .retries(2)
                                .run(35, true)
                                .goodput(5, 35)
                        / 50);
    }

    @ParameterizedTest
    @CsvSource({"THREADS,2", "POOL,2", "ANOTHER_SERVICE,2", "POOL,2.5", "POOL,3"})
    void followsWorkThatSlowsDownAndRecovers(Bottleneck bottleneck, double slower) {
        holds("slower " + bottleneck + slower, 0.8, trial -> {
            Route route = trial.behind(bottleneck)
                    .work((time, random) -> trial.vary(time >= 10 && time < 30 ? 0.2 * slower : 0.2, random))
                    .offered(time -> 100)
                    .run(40, true);
            return Math.min(route.goodput(15, 30) * slower, route.goodput(slower == 2 ? 32 : 35, 40)) / 50;
        });
    }

    @Test
    void followsAPoolThatHalvesAndThenDoubles() {
        holds("pool halves", 0.85, trial -> {
            Route route = trial.behind(Bottleneck.POOL)
                    .pool(time -> time < 10 ? 10 : time < 20 ? 5 : 20)
                    .offered(time -> 150)
                    .run(30, true);
            return Math.min(route.goodput(12, 20) / 25, route.goodput(22, 26) / 100);
        });
    }

    @ParameterizedTest
    @EnumSource
    void answersAllSoonAfterTheLoadHasFallen(Bottleneck bottleneck) {
        holds("falls " + bottleneck, 0.99, trial -> {
            Route route = trial.behind(bottleneck)
                    .offered(time -> time < 10 ? 100 : 30)
                    .run(30, true);
            assertThat(route.admission.isOverloaded()).isFalse();
            return route.shareAnswered(12);
        });
    }

    @Test
    void anotherRouteLosesNothing() {
        holds("other route", 0.99, trial -> {
            trial.behind(Bottleneck.POOL).offered(time -> 100);
            return trial.route(200)
                    .offered(time -> 30)
                    .pool(time -> 20)
                    .run(20, true)
                    .shareAnswered(0);
        });
    }

    @Test
    void aQuickRouteIsAnsweredWhileASlowOneFillsTheThreads() {
        holds("shared threads", 0.95, trial -> {
            trial.behind(Bottleneck.THREADS).offered(time -> 100);
            return trial.route(10)
                    .offered(time -> 30)
                    .work((time, random) -> 0.002)
                    .run(30, true)
                    .shareAnswered(5);
        });
    }

    @Test
    void someQuickCallsDoNotHideTheQueue() {
        holds(
                "mixed",
                0.85,
                trial -> trial.behind(Bottleneck.POOL)
                                .work((time, random) -> random.nextInt(4) == 0 ? 0.001 : trial.vary(0.2, random))
                                .offered(time -> 150)
                                .run(30, true)
                                .goodput(5, 30)
                        / 66);
    }

    @ParameterizedTest
    @EnumSource(names = {"THREADS", "POOL"})
    void recoversFromStartingColdUnderOverload(Bottleneck bottleneck) {
        holds(
                "cold " + bottleneck,
                0.9,
                trial -> trial.behind(bottleneck)
                                .work((time, random) -> time < 3 ? HANGS : trial.vary(0.2, random))
                                .offered(time -> 100)
                                .run(25, true)
                                .goodput(8, 25)
                        / 50);
    }

    @ParameterizedTest
    @EnumSource
    void doesNoHarmAtNinetyPercentLoad(Bottleneck bottleneck) {
        doesNoHarm(
                "90% " + bottleneck, 0.99, 0, trial -> trial.behind(bottleneck).offered(time -> 45));
    }

    @ParameterizedTest
    @CsvSource({"0,.05", "10,.05", "0,.7", "10,.7"})
    void doesNoHarmIfHalfTheCallsHang(double from, double seconds) {
        doesNoHarm(
                "half hang " + from + " " + seconds,
                0.99,
                from,
                trial -> trial.unbounded(
                        (time, random) -> time >= from && random.nextBoolean() ? HANGS : vary(seconds, 0.1, random)));
    }

    @ParameterizedTest
    @ValueSource(doubles = {0, 10})
    void doesNoHarmToWorkThatNeedsMostOfItsLimit(double from) {
        doesNoHarm(
                "70% " + from,
                0.99,
                from,
                trial -> trial.unbounded((time, random) -> vary(time < from ? 0.05 : 0.7, trial.spread() / 2, random)));
    }

    @ParameterizedTest
    @CsvSource({"0,.15", "0,.5", "0,1", "10,.15", "10,.5", "10,1"})
    void doesLittleHarmIfADependencyIsSoSlowThatMostCallsTimeOut(double from, double spread) {
        // The median at which 60% take over a second.
        double median = Math.exp(0.253 * spread);
        doesNoHarm(
                "slow " + from + " " + spread,
                0.9,
                from,
                trial -> trial.unbounded(
                        (time, random) -> time < from ? 0.05 : median * Math.exp(spread * random.nextGaussian())));
    }

    @Test
    void doesNoHarmIfAFewCallsHangOnHalfThePool() {
        doesNoHarm(
                "few hang",
                0.999,
                10,
                trial -> trial.behind(Bottleneck.POOL)
                        .offered(time -> 100)
                        .work((time, random) ->
                                time >= 10 && random.nextInt(20) == 0 ? HANGS : trial.vary(0.012, random)));
    }

    @Test
    void givesUpACapThatDoesNotHelp() {
        // Slowing down bit by bit looks just like a queue.
        doesNoHarm(
                "creeping",
                0.85,
                10,
                trial -> trial.unbounded((time, random) -> vary(Math.min(1.05, 0.05 + time / 10), 0.15, random)));
    }

    @ParameterizedTest
    @CsvSource({"0,10,.9", "5,15,1", "5,60,.9"})
    void doesLittleHarmAtTheEndOfAnOutage(double from, double until, double least) {
        Function<Trial, Route> outage =
                trial -> trial.unbounded((time, random) -> time >= from && time < until ? HANGS : 0.05);
        holds(
                "outage " + from + " " + until,
                least,
                trial -> outage.apply(trial).run(until + 15, true).shareAnswered(until));
    }

    @ParameterizedTest
    @EnumSource
    void refusesNothingInBurstsThatDrainInTime(Bottleneck bottleneck) {
        holds("bursts " + bottleneck, 1, trial -> {
            Route route = trial.behind(bottleneck).work((time, random) -> 0.19);
            IntStream.range(0, 10).forEach(burst -> route.burst(burst * 1.5, 50));
            return route.run(20, true).shareAnswered(0);
        });
    }

    @Test
    void neverRefusesALoneCaller() {
        holds("lone", 1, trial -> {
            Route route = trial.route(200)
                    .regular(true)
                    .pool(time -> 10)
                    .work((time, random) -> time < 10 ? 0.2 : 2 * random.nextDouble())
                    .offered(time -> time < 5 ? 100 : 0);
            IntStream.range(7, 60).forEach(second -> route.burst(second * 1.01, 1));
            return route.run(65, true).lastRefusal < 7 ? 1 : 0;
        });
    }

    @Test
    void reportOnlyCountsAboutTheExcess() {
        holds("report", 0.8, trial -> {
            Route route = trial.behind(Bottleneck.POOL_ON_VIRTUAL_THREADS)
                    .reportOnly()
                    .offered(time -> 100)
                    .run(30, true);
            assertThat(route.goodput(1, 30)).isGreaterThan(47);
            return 1 - Math.abs(route.admission.refused() / 1500.0 - 1);
        });
    }

    private static void doesNoHarm(String what, double least, double from, Function<Trial, Route> setUp) {
        holds(
                what,
                least,
                trial -> setUp.apply(trial).run(from + 40, true).shareAnswered(from)
                        / setUp.apply(new Trial(trial.seed))
                                .run(from + 40, false)
                                .shareAnswered(from));
    }

    private static void holds(String what, double least, ToDoubleFunction<Trial> figure) {
        double[] figures = IntStream.range(0, SEEDS)
                .mapToObj(Trial::new)
                .mapToDouble(figure)
                .toArray();
        assertThat(Arrays.stream(figures).min().orElseThrow())
                .as("%s, by seed: %s", what, Arrays.toString(figures))
                .isGreaterThanOrEqualTo(least);
    }

    /** Returns a log-normal time with this mean. */
    private static double vary(double mean, double spread, Random random) {
        return mean * Math.exp(spread * random.nextGaussian() - spread * spread / 2);
    }

    /** The seed also picks whether arrivals are regular, and how much the work varies. */
    private static final class Trial {

        final int seed;
        final SimulatedService service;

        Trial(int seed) {
            this.seed = seed;
            this.service = new SimulatedService(seed);
        }

        double spread() {
            return seed % 3 * 0.15;
        }

        double vary(double mean, Random random) {
            return AdmissionTest.vary(mean, spread(), random);
        }

        Route route(int threads) {
            return service.threads(threads).route().regular(seed % 2 == 0).work((time, random) -> vary(0.2, random));
        }

        Route behind(Bottleneck bottleneck) {
            return switch (bottleneck) {
                case THREADS -> route(10);
                case POOL -> route(200).pool(time -> 10);
                case POOL_ON_VIRTUAL_THREADS -> route(PLENTY).pool(time -> 10);
                case ANOTHER_SERVICE -> route(200).pool(time -> 10).remote();
            };
        }

        Route unbounded(Work work) {
            return route(200).work(work).offered(time -> 100);
        }
    }
}
