# The DROP_REPLICATION_SLOT of a sync worker that has exited must not drop its successor's slot.

use strict;
use warnings FATAL => 'all';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(usleep);

plan skip_all => 'needs SIGSTOP' if $windows_os;

my ($publisher, $subscriber) = map {
	my $node = PostgreSQL::Test::Cluster->new($_);
	$node->init(allows_streaming => 'logical');
	$node->append_conf('postgresql.conf', "autovacuum = off\nwal_retrieve_retry_interval = 50ms");
	$node->start;
	$node->safe_psql('postgres', 'CREATE TABLE t (id int)');
	$node;
} qw(publisher subscriber);

sub wait_until { $_[0]->poll_query_until('postgres', $_[1]) or die "timed out: $_[1]"; }

sub pid_where
{
	my ($node, $condition) = @_;
	wait_until($node, "SELECT count(*) = 1 FROM pg_stat_activity WHERE $condition");
	return $node->safe_psql('postgres', "SELECT pid FROM pg_stat_activity WHERE $condition");
}

sub await_exit { wait_until($_[0], "SELECT count(*) = 0 FROM pg_stat_activity WHERE pid = $_[1]"); }

sub end_sync_worker
{
	my $pid = pid_where($subscriber, 'pid IN (SELECT pid FROM pg_stat_subscription WHERE relid IS NOT NULL)');
	$subscriber->safe_psql('postgres', "SELECT pg_terminate_backend($pid)");
	await_exit($subscriber, $pid);
}

my $connstr = $publisher->connstr . ' dbname=postgres';
$publisher->safe_psql('postgres', 'CREATE PUBLICATION pub');
$subscriber->safe_psql('postgres', "CREATE SUBSCRIPTION sub CONNECTION '$connstr' PUBLICATION pub");
$publisher->safe_psql('postgres', 'INSERT INTO t VALUES (1); ALTER PUBLICATION pub ADD TABLE t');

# The copy will wait at its first row.
$subscriber->safe_psql('postgres', q{
	CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql
	AS $$ BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NEW; END $$;
	CREATE TRIGGER gate BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION gate();
	ALTER TABLE t ENABLE ALWAYS TRIGGER gate});
my $gate = $subscriber->background_psql('postgres');
$gate->query_safe('SELECT pg_advisory_lock(1)');

# The first sync worker exits while its new slot waits for an open transaction.
my $open = $publisher->background_psql('postgres');
$open->query_safe('BEGIN; SELECT pg_current_xact_id()');
$subscriber->safe_psql('postgres', 'ALTER SUBSCRIPTION sub REFRESH PUBLICATION');
pid_where($publisher, q{wait_event = 'transactionid'});
end_sync_worker();

# The second exits while it waits to drop that slot. Its walsender is slow to wake.
my $orphan = pid_where($publisher, q{wait_event = 'ReplicationSlotDrop'});
END { kill 'CONT', $orphan if $orphan; }
kill 'STOP', $orphan;
end_sync_worker();

# The third creates the slot anew. While it copies, the second's walsender wakes.
$open->query_safe('COMMIT');
pid_where($subscriber, q{wait_event = 'advisory'});
kill 'CONT', $orphan;
await_exit($publisher, $orphan);
undef $orphan;
$_->quit for $gate, $open;

my $state;
for (1 .. 10 * $PostgreSQL::Test::Utils::timeout_default)
{
	$state = $subscriber->safe_psql('postgres', 'SELECT srsubstate FROM pg_subscription_rel');
	my @failures = slurp_file($subscriber->logfile) =~ /could not start WAL streaming: .* does not exist/g;
	last if $state eq 'r' || @failures >= 3;
	usleep(100_000);
}
is($state, 'r', 't becomes READY');

done_testing();
